package rig

import (
	"encoding/xml"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// jvm is a Java runtime with its flags and class path.
type jvm struct {
	path      string
	flags     []string
	classPath []string
}

// logToConsole is a Log4j 2 configuration.
const logToConsole = `appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{ISO8601} %p %c{1}: %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
`

// newJVM returns a runtime that finds its configuration, and keeps its temporary files, in dir.
func newJVM(tool, dir string, stock bool) (*jvm, error) {
	java, err := Tool(tool)
	if err != nil {
		return nil, err
	}
	logConfig := filepath.Join(dir, "log4j2.properties")
	j := &jvm{
		path:      filepath.Join(java, "bin", "java"),
		flags:     []string{"-Djava.io.tmpdir=" + dir, "-Djava.net.preferIPv4Stack=true", "-Dlog4j.configurationFile=" + logConfig},
		classPath: []string{dir},
	}
	if !stock {
		j.flags = append(j.flags, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-Xmx1g")
	}
	return j, writeFiles(map[string]string{logConfig: logToConsole})
}

func (j *jvm) command(mainAndArgs ...string) *exec.Cmd {
	return exec.Command(j.path, slices.Concat(j.flags, []string{"-cp", strings.Join(j.classPath, ":")}, mainAndArgs)...)
}

// hadoopClassPath lists the jars of a Hadoop home.
func hadoopClassPath(home string) []string {
	var path []string
	for _, part := range []string{"common", "common/lib", "hdfs", "hdfs/lib", "mapreduce", "tools/lib"} {
		path = append(path, filepath.Join(home, "share", "hadoop", part, "*"))
	}
	return path
}

// hiveClassPath lists the jars of a hive-VERSION tool.
func hiveClassPath(tool string) []string {
	return append([]string{filepath.Join(tool, "opt", "hive", "lib", "*")}, hadoopClassPath(filepath.Join(tool, "opt", "hadoop"))...)
}

// siteXML renders a Hadoop configuration file.
func siteXML(properties map[string]string) string {
	var out strings.Builder
	out.WriteString("<configuration>\n")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		out.WriteString("<property><name>" + name + "</name><value>")
		_ = xml.EscapeText(&out, []byte(properties[name])) // a Builder never fails
		out.WriteString("</value></property>\n")
	}
	out.WriteString("</configuration>\n")
	return out.String()
}
