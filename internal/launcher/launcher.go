// Package launcher starts Hive inside its container, in place of any image's entrypoint: it waits
// for the database, creates the schema once, hands over the credentials and becomes the JVM.
package launcher

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"hms-operator.io/hms-operator/internal/database"
	"hms-operator.io/hms-operator/internal/hiveconf"
)

// Launcher starts one metastore.
type Launcher struct {
	// Database is nil for Derby.
	Database *database.Config
	// TrustFile holds PEM authorities that replace the JVM's own, for S3.
	TrustFile string
	Log       *slog.Logger

	hive installation
	// keys is what Hive finds in its credentials file.
	keys keyStore
}

// Run returns only when the metastore cannot start.
func (l *Launcher) Run(ctx context.Context) error {
	var err error
	if l.hive, err = findInstallation(cmp.Or(os.Getenv("HIVE_HOME"), "/opt/hive"), cmp.Or(os.Getenv("HADOOP_HOME"), "/opt/hadoop")); err != nil {
		return err
	}
	prepare := l.prepareExternal
	if l.Database == nil {
		prepare = l.prepareDerby
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := os.Setenv(hiveconf.S3ProviderVariable, l.hive.awsCredentialsProvider()); err != nil {
		return err
	}
	server, err := l.java("org.apache.hadoop.hive.metastore.HiveMetaStore")
	if err != nil {
		return err
	}
	l.Log.Info("starting Hive", "version", l.hive.version)
	return syscall.Exec(server.Path, server.Args, server.Env)
}

// java returns the command that runs a class with the metastore's class path and credentials.
func (l *Launcher) java(class string, arguments ...string) (*exec.Cmd, error) {
	flags := []string{
		"-Dlog4j.configurationFile=" + filepath.Join(hiveconf.ConfigDir, "log4j2.properties"),
		"-Dderby.stream.error.field=java.lang.System.err",
		// A failover moves the database's name to another address.
		"-Dsun.net.inetaddr.ttl=10",
	}
	if l.TrustFile != "" {
		if err := l.keys.trust(l.TrustFile); err != nil {
			return nil, err
		}
		flags = append(flags, "-Djavax.net.ssl.trustStoreType=JCEKS", "-Djavax.net.ssl.trustStore="+hiveconf.CredentialsFile)
	}
	if err := os.WriteFile(hiveconf.CredentialsFile, l.keys.encode(), 0o600); err != nil {
		return nil, fmt.Errorf("writing Hive's credentials file: %w", err)
	}
	flags = append(flags, "-cp", l.hive.classPath(hiveconf.ConfigDir), class)
	command := exec.Command(l.hive.java, append(flags, arguments...)...)
	// First, so that the user's own JAVA_TOOL_OPTIONS win.
	command.Env = append(os.Environ(), "METASTORE_HOME="+l.hive.home, "HADOOP_HOME="+l.hive.hadoopHome,
		"JAVA_TOOL_OPTIONS=-XX:MaxRAMPercentage=55.0 -XX:+ExitOnOutOfMemoryError "+os.Getenv("JAVA_TOOL_OPTIONS"))
	command.Env = command.Environ()
	return command, command.Err
}
