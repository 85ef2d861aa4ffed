package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Realm is the realm of every KDC.
const Realm = "LAKE.TEST"

// KDCOptions configures a KDC.
type KDCOptions struct {
	// ListenAddress is an IP address, and defaults to loopback.
	ListenAddress string
	// Flags are added to those of krb5kdc.
	Flags []string
}

// KDC is an MIT Kerberos KDC. Its methods take principals with or without the realm.
type KDC struct {
	*server
	// Addr is host:port, Config is a krb5.conf for it, and ConfigPath is a file that holds Config.
	Addr, Config, ConfigPath string
	tools                    string
}

const (
	krb5Conf = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  %[1]s = {
    kdc = %[2]s
  }
`
	kdcConf = `[realms]
  %[1]s = {
    kdc_listen = %[2]s
    kdc_tcp_listen = %[2]s
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
    supported_enctypes = aes256-cts-hmac-sha1-96:normal aes128-cts-hmac-sha1-96:normal
    default_principal_flags = +preauth
  }
[logging]
  kdc = STDERR
`
)

// KDC starts a realm with no principals.
func (r *Rig) KDC(options KDCOptions) (*KDC, error) {
	tools, err := Tool("krb5")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("kdc")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	address := hostPort(cmp.Or(options.ListenAddress, loopback), ports[0])
	k := &KDC{Addr: address, Config: fmt.Sprintf(krb5Conf, Realm, address), ConfigPath: filepath.Join(dir, "krb5.conf"), tools: tools}
	k.server = &server{
		dir:        dir,
		command:    func() *exec.Cmd { return k.tool("sbin/krb5kdc", append([]string{"-n"}, options.Flags...)...) },
		probe:      acceptsConnections(address),
		stopSignal: syscall.SIGTERM,
	}
	if err := writeFiles(map[string]string{k.ConfigPath: k.Config, filepath.Join(dir, "kdc.conf"): fmt.Sprintf(kdcConf, Realm, address, dir)}); err != nil {
		return nil, err
	}
	if _, err := output(k.tool("sbin/kdb5_util", "create", "-s", "-P", adminPassword)); err != nil {
		return nil, err
	}
	return k, r.serve(k.server)
}

func (k *KDC) tool(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(k.tools, path), args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.ConfigPath, "KRB5_KDC_PROFILE="+filepath.Join(k.dir, "kdc.conf"))
	return cmd
}

// Admin runs one command of kadmin.local, such as "modprinc", "-maxlife", "5s", "alice".
func (k *KDC) Admin(args ...string) (string, error) {
	return output(k.tool("sbin/kadmin.local", append([]string{"-p", "admin"}, args...)...))
}

// AddPrincipal adds a principal, and returns the path of its keytab.
func (k *KDC) AddPrincipal(principal string) (string, error) {
	if _, err := k.Admin("addprinc", "-randkey", principal); err != nil {
		return "", err
	}
	return k.Keytab(principal)
}

// Keytab writes the principals' present keys to a new file, and returns its path.
func (k *KDC) Keytab(principals ...string) (string, error) {
	dir, err := os.MkdirTemp(k.dir, "keytab-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "krb5.keytab")
	_, err = k.Admin(append([]string{"ktadd", "-norandkey", "-k", path}, principals...)...)
	return path, err
}

// Kinit logs in, and returns a value for KRB5CCNAME, which is the same for each login of a principal.
func (k *KDC) Kinit(principal, keytab string, flags ...string) (string, error) {
	cache := "FILE:" + filepath.Join(k.dir, "tickets-"+strings.ReplaceAll(principal, "/", "_"))
	_, err := output(k.tool("bin/kinit", append(flags, "-c", cache, "-k", "-t", keytab, principal)...))
	return cache, err
}
