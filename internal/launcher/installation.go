package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"hms-operator.io/hms-operator/internal/podlog"
)

// installation is the Hive and the Hadoop of an image that is laid out like the stock apache/hive.
type installation struct {
	home, hadoopHome string
	java             string
	version          string
}

var metastoreJar = regexp.MustCompile(`^hive-(?:standalone-metastore(?:-server)?|metastore|exec)-(\d+\.\d+\.\d+.*)\.jar$`)

func findInstallation(home, hadoopHome string) (installation, error) {
	found := installation{home: home, hadoopHome: hadoopHome, java: "java"}
	if javaHome := os.Getenv("JAVA_HOME"); javaHome != "" {
		found.java = filepath.Join(javaHome, "bin", "java")
	}
	jars, _ := os.ReadDir(filepath.Join(home, "lib"))
	for _, jar := range jars {
		if parts := metastoreJar.FindStringSubmatch(jar.Name()); parts != nil {
			found.version = parts[1]
			return found, nil
		}
	}
	return found, unusableImage("it has no metastore jar in %s/lib", home)
}

func unusableImage(format string, arguments ...any) error {
	return &podlog.Cause{Reason: "UnusableImage", Message: "the image cannot run a metastore: " + fmt.Sprintf(format, arguments...) +
		"; set spec.image to one with Hive in /opt/hive and Hadoop in /opt/hadoop"}
}

func (i installation) classPath(configDir string) string {
	entries := []string{configDir, filepath.Join(i.home, "lib", "*")}
	for _, part := range []string{"common", "common/lib", "hdfs", "hdfs/lib", "mapreduce", "tools/lib"} {
		entries = append(entries, filepath.Join(i.hadoopHome, "share", "hadoop", part, "*"))
	}
	return strings.Join(entries, ":")
}

func (i installation) awsCredentialsProvider() string {
	if sdk1, _ := filepath.Glob(filepath.Join(i.hadoopHome, "share", "hadoop", "tools", "lib", "aws-java-sdk-*.jar")); len(sdk1) > 0 {
		return "com.amazonaws.auth.DefaultAWSCredentialsProviderChain"
	}
	return "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
}

func (i installation) schemaToolClass() string {
	if strings.HasPrefix(i.version, "3.") {
		return "org.apache.hadoop.hive.metastore.tools.MetastoreSchemaTool"
	}
	return "org.apache.hadoop.hive.metastore.tools.schematool.MetastoreSchemaTool"
}

func (i installation) script(engine, name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(i.home, "scripts", "metastore", "upgrade", engine, name))
	if err != nil {
		return "", unusableImage("%v", err)
	}
	return string(content), nil
}

// schemaVersion is the version that this Hive needs: where its last upgrade step leads.
func (i installation) schemaVersion(engine string) (string, error) {
	order, err := i.script(engine, "upgrade.order."+engine)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(order[strings.LastIndex(order, "-to-")+len("-to-"):]), nil
}

// checkSchema stops a server that would open its port on a schema that it cannot use.
func (i installation) checkSchema(found, needed string) error {
	if found == needed {
		return nil
	}
	return &podlog.Cause{Reason: "SchemaMismatch", Message: fmt.Sprintf(
		"the database has schema %s, and Hive %s needs %s: set spec.image to a Hive of that schema, or upgrade the schema with Hive's schema tool", found, i.version, needed)}
}
