package hiveconf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"hms-operator.io/hms-operator/internal/database"
	"hms-operator.io/hms-operator/internal/store"
)

// Settings are what a metastore's configuration is made from.
type Settings struct {
	// Database is nil for Derby.
	Database  *database.Config
	Warehouse string
	S3        store.S3Options
	// Overrides are the user's own properties.
	Overrides map[string]string
}

const logConfig = `rootLogger.level = info
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{ISO8601} %-5p [%t] %c{1}: %m%n
logger.datanucleus.name = DataNucleus
logger.datanucleus.level = error
`

// Render returns the configuration files by name.
func Render(settings Settings) (map[string]string, error) {
	properties, err := settings.properties()
	if err != nil {
		return nil, err
	}
	var core, metastore siteFile
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		file := &metastore
		// Hadoop's own classes read only core-site.xml.
		if hadoopProperty.MatchString(name) {
			file = &core
		}
		file.Properties = append(file.Properties, siteProperty{name, properties[name]})
	}
	return map[string]string{"core-site.xml": core.text(), "metastore-site.xml": metastore.text(), "log4j2.properties": logConfig}, nil
}

var (
	hadoopProperty = regexp.MustCompile(`^(hadoop|fs|dfs|io|ipc|net)\.`)
	secretProperty = regexp.MustCompile(`(?i)(password|secret|secret\.key|session\.token|encryption\.key|\.account\.key(\..*)?|private\.key)$`)
	passwordInURL  = regexp.MustCompile(`(?i)[?&;]password=[^$]`)
	fromVariable   = regexp.MustCompile(`^\$\{env\.\w+\}$`)
	proxyHosts     = regexp.MustCompile(`^hadoop\.proxyuser\..+\.hosts$`)
	loopback       = regexp.MustCompile(`(?i)(^|[,\s])(localhost|127\.[0-9./]+|::1)($|[,\s])`)
)

func (s Settings) properties() (map[string]string, error) {
	properties := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Overrides)) {
		if err := checkOverride(name, s.Overrides[name]); err != nil {
			return nil, fmt.Errorf("spec.config[%q] %w", name, err)
		}
		properties[name] = s.Overrides[name]
	}
	for _, ours := range s.defaults() {
		// A metastore.* name beats its twin in any file, so ours must go wherever the user sets either.
		overridden := slices.IndexFunc([]string{ours.name, ours.twin}, func(name string) bool {
			_, set := s.Overrides[name]
			return set
		})
		switch {
		case overridden < 0:
			properties[ours.name] = ours.value
		case ours.fixed != "":
			return nil, fmt.Errorf("spec.config cannot set %s, because %s: remove it", ours.name, ours.fixed)
		}
	}
	return properties, nil
}

func checkOverride(name, value string) error {
	unwritable := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r) }
	switch {
	case name == "" || strings.ContainsFunc(name, unicode.IsSpace):
		return errors.New("is no property's name: remove its spaces")
	case strings.ContainsFunc(name+value, unwritable):
		return errors.New("holds a control character, which XML cannot carry: remove it")
	case name == PasswordProperty:
		return errors.New("comes from database.secretRef: remove it")
	case secretProperty.MatchString(name) && !fromVariable.MatchString(value) && !strings.HasPrefix(value, "arn:"), passwordInURL.MatchString(value):
		return errors.New("would put a secret in a ConfigMap: write ${env.NAME}, and set NAME from a Secret in spec.podTemplate")
	case proxyHosts.MatchString(name) && loopback.MatchString(value):
		return errors.New("names loopback, which is how Hive sees every client behind the gateway, so it would trust them all: remove that address")
	}
	return nil
}

type siteFile struct {
	XMLName    xml.Name       `xml:"configuration"`
	Properties []siteProperty `xml:"property"`
}

type siteProperty struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
}

func (f siteFile) text() string {
	encoded, _ := xml.MarshalIndent(f, "", "  ") // strings always encode
	return xml.Header + string(encoded) + "\n"
}
