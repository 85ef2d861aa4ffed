package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"hms-operator.io/hms-operator/internal/database"
)

// databaseFlags say how to reach a metastore's database.
type databaseFlags struct{ url, userFile, passwordFile, iamRegion string }

func (d *databaseFlags) register(flags *pflag.FlagSet, purpose string) {
	flags.StringVar(&d.url, "database-url", "", "mysql://USER@HOST:3306/DB or postgres://USER@HOST:5432/DB, "+purpose)
	flags.StringVar(&d.passwordFile, "database-password-file", "", "file that holds the database's password (default $"+database.PasswordVariable+")")
	flags.StringVar(&d.userFile, "database-user-file", "", "file that holds the database's user, in place of the URL's")
	flags.StringVar(&d.iamRegion, "database-iam-region", "", "log in to RDS in this region with an IAM token, in place of a password")
}

// config returns nil when no database was named.
func (d *databaseFlags) config() (*database.Config, error) {
	if d.url == "" {
		return nil, nil
	}
	config, err := database.ParseURL(d.url)
	config.UserFile, config.PasswordFile = d.userFile, d.passwordFile
	config.IAMRegion = strings.ToLower(strings.TrimSpace(d.iamRegion))
	return &config, err
}

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value   *string
	allowed []string
}

// oneOf makes the first word the default.
func oneOf(value *string, allowed ...string) choice {
	*value = allowed[0]
	return choice{value, allowed}
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(text string) error {
	if *c.value = strings.ToLower(strings.TrimSpace(text)); !slices.Contains(c.allowed, *c.value) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	return nil
}

// trimKeyVariables drops the newline that a Secret made with echo leaves on a key. No key holds
// a space, and the stores would answer only that the signature is wrong.
func trimKeyVariables() error {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_STORAGE_KEY"} {
		if value, set := os.LookupEnv(name); set {
			if err := os.Setenv(name, strings.TrimSpace(value)); err != nil {
				return err
			}
		}
	}
	return nil
}
