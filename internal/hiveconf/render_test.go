package hiveconf

import (
	"encoding/xml"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hms-operator.io/hms-operator/internal/database"
	"hms-operator.io/hms-operator/internal/store"
)

func rendered(t rapid.TB, settings Settings, file string) map[string]string {
	files, _, err := Render(settings)
	var site siteFile
	if err != nil || xml.Unmarshal([]byte(files[file]), &site) != nil {
		t.Fatalf("%v: %s", err, files[file])
	}
	properties := map[string]string{}
	for _, property := range site.Properties {
		properties[property.Name] = property.Value
	}
	return properties
}

func TestValuesStayText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune(" \t\n<>&\"'$%]![é表a"))).Draw(t, "value")
		if have := rendered(t, Settings{Overrides: map[string]string{"my.key": value}}, "metastore-site.xml")["my.key"]; have != value {
			t.Fatalf("%q came back as %q", value, have)
		}
	})
}

func TestOverrideWinsInEitherSpelling(t *testing.T) {
	const ours, twin = "metastore.warehouse.dir", "hive.metastore.warehouse.dir"
	for _, name := range []string{ours, twin} {
		properties := rendered(t, Settings{Warehouse: "default", Overrides: map[string]string{name: "mine"}}, "metastore-site.xml")
		if properties[ours]+properties[twin] != "mine" {
			t.Errorf("%s: %v", name, properties)
		}
	}
}

func TestStoreAndDatabase(t *testing.T) {
	settings := Settings{
		S3:       S3{S3Options: store.S3Options{Endpoint: "http://minio:9000"}},
		Database: &database.Config{Engine: database.MySQL, Host: "::1", Port: "3306", Name: "hive", TLS: database.TLSVerifyFull, CAFile: "/ca"},
	}
	if core := rendered(t, settings, "core-site.xml"); core["fs.s3a.path.style.access"] != "true" || core["fs.s3a.endpoint"] != "http://minio:9000" {
		t.Error(core)
	}
	address := rendered(t, settings, "metastore-site.xml")["javax.jdo.option.ConnectionURL"]
	if !strings.HasPrefix(address, "jdbc:mariadb://[::1]:3306/hive?") || !strings.Contains(address, "sslMode=verify-full&serverSslCert=/ca") {
		t.Error(address)
	}
}

func TestOverridesThatAreRefused(t *testing.T) {
	for _, test := range []struct{ name, value, words string }{
		{"fs.s3a.secret.key", "hunter2", "${env.NAME}"},
		{"fs.azure.account.key.me.dfs.core.windows.net", "hunter2", "${env.NAME}"},
		{"my.url", "jdbc:x://h/d?user=a&password=hunter2", "${env.NAME}"},
		{PasswordProperty, "${env.MINE}", "database.secretRef"},
		{"hive.metastore.port", "9083", "gateway"},
		{"hadoop.proxyuser.spark.hosts", "a, 127.0.0.1", "trust them all"},
		{"my.key", "\x1b", "control character"},
		{"my.key ", "", "spaces"},
		{"fs.s3a.secret.key", "${env.MINE}", ""},
		{"fs.s3a.encryption.key", "arn:aws:kms:eu-west-1:1:key/2", ""},
	} {
		_, _, err := Render(Settings{Overrides: map[string]string{test.name: test.value}})
		if (err == nil) != (test.words == "") || err != nil && (!strings.Contains(err.Error(), test.words) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: %v, want %q", test.name, err, test.words)
		}
	}
}
