package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// EngineOptions configures a client as its user would: by files and variables alone.
type EngineOptions struct {
	// Files is the data of a metastore's ConfigMap NAME-clients.
	Files map[string]string
	// Env holds more variables, as NAME=VALUE.
	Env []string
	// Kerberos, if set, is who the client logs in as.
	Kerberos *KerberosUser
}

// KerberosUser is a principal of a KDC, and the path of its keytab.
type KerberosUser struct {
	KDC               *KDC
	Principal, Keytab string
}

// QueryEngine is a query engine in a process of its own.
type QueryEngine interface {
	// Query runs one statement to its end. A failure is the engine's own error.
	Query(statement string) (rows [][]string, err error)
	Kill()
}

func (o EngineOptions) environment(more ...string) []string {
	return slices.Concat(os.Environ(), more, o.Env)
}

// engineJVM is a runtime with room for an engine, which knows the user's realm.
func (o EngineOptions) engineJVM(dir string) (*jvm, error) {
	j, err := newJVM("java-17", dir, false)
	if err != nil {
		return nil, err
	}
	// Checking the bytecode of so many classes is a large share of the start.
	j.flags = append(j.flags, "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-Xms512m", "-XX:MetaspaceSize=512m", "-XX:ReservedCodeCacheSize=128m")
	if o.Kerberos != nil {
		j.flags = append(j.flags, "-Djava.security.krb5.conf="+o.Kerberos.KDC.ConfigPath)
	}
	return j, nil
}

// ConfiguredPyIceberg starts a PyIceberg client that loads its catalog from .pyiceberg.yaml.
func (r *Rig) ConfiguredPyIceberg(options EngineOptions) (*Client, error) {
	root, err := projectRoot()
	if err != nil {
		return nil, err
	}
	environment, err := Tool("pyiceberg")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("pyiceberg")
	if err != nil {
		return nil, err
	}
	if err := writeFiles(map[string]string{filepath.Join(dir, ".pyiceberg.yaml"): options.Files[".pyiceberg.yaml"]}); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(environment, "bin", "python"), filepath.Join(root, "test", "rig", "python", "iceberg_client.py"))
	cmd.Env = options.environment("PYICEBERG_HOME=" + dir)
	return r.startClient(cmd, dir, nil)
}
