package database

import (
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://hive@db/hms":                         "mysql://hive@db:3306/hms?sslmode=prefer",
		"jdbc:MariaDB://db:1/hms/":                    "mysql://db:1/hms?sslmode=prefer",
		"postgresql://a%40b@[::1]/hms?sslrootcert=/c": "postgres://a%40b@[::1]:5432/hms?sslmode=verify-full&sslrootcert=%2Fc",
		"mysql://hive:hunter2@db/hms":                 PasswordVariable,
		"mysql://hive:hunter2%@db/hms":                PasswordVariable,
		"mysql://db/hms?password=hunter2":             PasswordVariable,
		"mysql://db":                                  "must look like",
		"oracle://db/hms":                             "must look like",
		"mysql://db/hms?sslmode=yes":                  "verify-full",
		"mysql://db/hms?useSSL=true":                  "only sslmode",
	} {
		config, err := ParseURL(text + "\n")
		if err == nil && config.URL() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: %s, %v", text, config.URL(), err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("postgres://a%40b@[::1]:5/hms?sslmode=require&sslrootcert=/c")
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := ParseURL(text); err == nil && (config.Host == "" || config.Port == "" || config.Name == "") {
			t.Fatalf("%+v", config)
		}
	})
}
