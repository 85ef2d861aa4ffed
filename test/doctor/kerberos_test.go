//go:build e2e

package doctor

import (
	"errors"
	"strings"
	"testing"
	"time"

	"hms-operator.io/hms-operator/internal/doctor"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

func TestKerberos(t *testing.T) {
	t.Parallel()
	kdc := fixture.Must(servers.KDC(rig.KDCOptions{}))
	secured := fixture.Must(servers.Metastore(rig.MetastoreOptions{Database: database, S3: objects.S3, KDC: kdc, Config: map[string]string{"hadoop.proxyuser.alice.hosts": "*"}}))
	defer secured.Stop() //nolint:errcheck // it cannot fail
	as := func(t *testing.T, arguments ...string) outcome {
		t.Helper()
		return overThrift(t, append([]string{"KRB5_CONFIG=" + kdc.ConfigPath, "--metastore", secured.URI, "--kerberos-service-principal", rig.MetastorePrincipal}, arguments...)...)
	}
	keytabOf := func(principal string) string { return "--kerberos-keytab=" + fixture.Must(kdc.AddPrincipal(principal)) }
	admin := func(words string) { fixture.Must(kdc.Admin(strings.Fields(words)...)) }
	keytab := fixture.Must(kdc.AddPrincipal("alice"))
	alice, tickets := "--kerberos-keytab="+keytab, "KRB5CCNAME="+fixture.Must(kdc.Kinit("alice", keytab))

	for name, test := range map[string]func(*testing.T){
		"healthy": func(t *testing.T) {
			as(t, alice).healthy("kerberos.clock", "kerberos.service", "metastore.calls", "network.metastore", "metadata.pointers")
			as(t, tickets).healthy("kerberos.service", "metastore.calls")
			as(t, tickets, "--kerberos-service-principal=").healthy("kerberos.service", "metastore.calls")
		},
		"behind the gateway": func(t *testing.T) {
			front := fixture.Must(servers.Gateway(secured.Addr))
			defer front.Stop() //nolint:errcheck // it cannot fail
			as(t, alice, "--metastore", front.URI).healthy("kerberos.service", "metastore.calls")
			as(t, "--kerberos-service-principal=", "--metastore", front.URI).fails("metastore.protocol", doctor.SASLRequired)
		},
		"a user who may read the notification log": func(t *testing.T) {
			as(t, alice, "--notifications").fails("metastore.notifications", doctor.NotificationsOff)
		},
		"SASL mismatch": func(t *testing.T) {
			as(t, "--kerberos-service-principal=").fails("metastore.protocol", doctor.SASLRequired, "set_ugi() not successful")
			as(t, alice, "--metastore", hive.URI).fails("metastore.protocol", doctor.SASLUnexpected)
		},
		"krb5.conf": func(t *testing.T) {
			as(t, alice, "KRB5_CONFIG="+t.TempDir()+"/none").fails("kerberos.credentials", doctor.KerberosConfigInvalid)
		},
		"keytab missing": func(t *testing.T) {
			as(t, alice+".gone").fails("kerberos.credentials", doctor.KeytabMissing).skips("metastore.calls", "kerberos.service")
			as(t, "--kerberos-keytab", kdc.ConfigPath).fails("kerberos.credentials", doctor.KeytabMissing, "not a keytab")
		},
		"keytab lacks the principal": func(t *testing.T) {
			as(t, alice, "--kerberos-principal", "bob").fails("kerberos.credentials", doctor.KeytabLacksPrincipal, "alice@"+rig.Realm)
		},
		"stale keytab": func(t *testing.T) {
			old := keytabOf("stale")
			admin("cpw -randkey stale")
			as(t, old, tickets).fails("kerberos.login", doctor.KeytabStale, "version 1", "the KDC has 2")
			admin("modprinc -requires_preauth stale")
			as(t, old).fails("kerberos.login", doctor.KeytabStale)
		},
		"pre-authentication": func(t *testing.T) {
			wrong := keytabOf("impostor")
			admin("delprinc -force impostor")
			as(t, wrong).fails("kerberos.login", doctor.PrincipalRejected)
			admin("addprinc -pw another impostor")
			as(t, wrong).fails("kerberos.login", doctor.PreauthFailed)
			as(t, wrong, tickets).fails("kerberos.login", doctor.PreauthFailed)
		},
		"ticket cache": func(t *testing.T) {
			as(t).fails("kerberos.credentials", doctor.TicketCacheMissing)
			brief := "KRB5CCNAME=" + fixture.Must(kdc.Kinit("brief", fixture.Must(kdc.AddPrincipal("brief")), "-l", "2s"))
			time.Sleep(2 * time.Second)
			as(t, brief).fails("kerberos.credentials", doctor.TicketExpired, "brief@")
		},
		"service principal": func(t *testing.T) {
			as(t, alice, "--kerberos-service-principal", "hive/elsewhere.invalid").fails("kerberos.service", doctor.WrongServicePrincipal, "does not know")
			admin("addprinc -randkey impala/127.0.0.1")
			as(t, alice, "--kerberos-service-principal", "impala/_HOST").fails("kerberos.service", doctor.WrongServicePrincipal, "refuses a good ticket")
		},
		"encryption type": func(t *testing.T) {
			allowing := func(types string) string {
				return "KRB5_CONFIG=" + tempFile(t, "krb5.conf", strings.Replace(kdc.Config, "[realms]", "default_tkt_enctypes = "+types+"\n[realms]", 1))
			}
			as(t, alice, allowing("aes256-cts-hmac-sha384-192")).fails("kerberos.credentials", doctor.NoCommonEncryption, "aes256-cts-hmac-sha1-96")
			weak := keytabOf("weak")
			admin("cpw -randkey -e aes256-cts-hmac-sha384-192:normal weak")
			as(t, weak, allowing("aes128-cts-hmac-sha1-96")).fails("kerberos.login", doctor.NoCommonEncryption)
		},
		"clock skew": func(t *testing.T) {
			fixture.Check(kdc.RestartAhead(10 * time.Minute))
			defer func() { fixture.Check(kdc.RestartAhead(0)) }()
			if skew := as(t, alice).fails("kerberos.clock", doctor.ClockSkew, "behind").Check("kerberos.clock").Measured["skewMs"]; skew < 590e3 || skew > 610e3 {
				t.Fatalf("the skew is measured as %v ms", skew)
			}
		},
		"KDC": func(t *testing.T) {
			silent := "KRB5_CONFIG=" + tempFile(t, "krb5.conf", strings.Replace(kdc.Config, kdc.Addr, blackHole(t), 1))
			as(t, alice, silent, "--timeout", "18s").fails("kerberos.kdc", doctor.KDCUnreachable, "timeout")
			stopping := kdc.Stop()
			defer func() { fixture.Check(errors.Join(stopping, kdc.Start())) }()
			as(t, alice).fails("kerberos.kdc", doctor.KDCUnreachable, "refused")
		},
	} {
		t.Run(name, test)
	}
}
