package apply

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/metasync"
)

// The presets.
const (
	DatalakePreset = "datalake_fdw"
	FilePreset     = "file_fdw"
	NoPreset       = "none"
)

var placeholder = regexp.MustCompile(`\{[A-Za-z]+\}`)

func placeholders(event *metasync.Event) map[string]string {
	table := event.Table
	_, authority, path := splitLocation(table.Location)
	var keys []string
	for _, key := range table.PartitionKeys {
		keys = append(keys, key.Name)
	}
	return map[string]string{
		"{source}": event.Source, "{catalog}": event.Catalog, "{database}": table.Database, "{table}": table.Table,
		"{location}": table.Location, "{authority}": authority, "{path}": path, "{format}": formatOf(table), "{delimiter}": delimiterOf(table),
		"{partitionKeys}": strings.Join(keys, ","), "{transactional}": strconv.FormatBool(tableFormat(table) == "acid"),
	}
}

// Validate finds what would make every table fail.
func (m *Mapping) Validate() error {
	known := placeholders(&metasync.Event{Table: &catalog.Definition{}})
	for _, option := range slices.Sorted(maps.Keys(m.Options)) {
		if problem := checkName("option", option); problem != nil {
			return problem
		}
		for _, used := range placeholder.FindAllString(m.Options[option], -1) {
			if _, found := known[used]; !found {
				return fmt.Errorf("the option %s has the unknown placeholder %s: use one of %s", option, used, strings.Join(slices.Sorted(maps.Keys(known)), " "))
			}
		}
	}
	for _, format := range m.TableFormats {
		if !slices.Contains(TableFormats, format) {
			return fmt.Errorf("the table format %q is none of %s", format, strings.Join(TableFormats, ", "))
		}
	}
	for _, role := range m.Readers {
		if problem := checkName("reader", role); problem != nil {
			return problem
		}
	}
	if problem := checkName("server", m.Server); problem != nil {
		return problem
	}
	return nil
}

func (m *Mapping) optionsOf(event *metasync.Event) (map[string]string, *metasync.Problem) {
	table, values := event.Table, placeholders(event)
	options := map[string]string{}
	switch format := values["{format}"]; {
	case m.Preset == DatalakePreset && format != "" && format != "json":
		options = datalakeOptions(table, values)
	case m.Preset == FilePreset:
		var problem *metasync.Problem
		if options, problem = fileOptions(table, values); problem != nil {
			return nil, problem
		}
	case m.Preset == DatalakePreset || format == "":
		return nil, metasync.Problemf("UnsupportedFormat", "the wrapper cannot read what is stored at %q with %q: store it as Parquet, ORC, Avro or text",
			table.Location, cmp.Or(table.Parameters["storage_handler"], strings.TrimSpace(table.Serde+" "+table.InputFormat)))
	}
	for option, template := range m.Options {
		// SQL folds the filePath of a manual to lower case too.
		option = strings.ToLower(option)
		if options[option] = placeholder.ReplaceAllStringFunc(template, func(used string) string { return values[used] }); options[option] == "" {
			delete(options, option)
		}
	}
	if m.Preset == DatalakePreset && len(table.PartitionKeys) == 0 {
		delete(options, "hive_cluster_name")
	}
	if m.Preset == FilePreset && options["filename"] != "" {
		delete(options, "program")
	}
	for option, value := range options {
		if strings.ContainsRune(value, 0) {
			return nil, metasync.Problemf("UnsupportedFormat", "its option %s would hold a NUL, which PostgreSQL cannot store", option)
		}
	}
	return options, nil
}

func datalakeOptions(table *catalog.Definition, values map[string]string) map[string]string {
	options := map[string]string{"filepath": values["{path}"], "format": values["{format}"], "enablecache": "false", "transactional": values["{transactional}"]}
	if delimiter := values["{delimiter}"]; delimiter != "" {
		options["delimiter"] = delimiter
	}
	if keys := values["{partitionKeys}"]; keys != "" {
		options["partitionkeys"], options["datasource"] = keys, table.Name().String()
	}
	return options
}

// fileOptions reads through a program, since file_fdw's filename is one file and a table is a folder.
func fileOptions(table *catalog.Definition, values map[string]string) (map[string]string, *metasync.Problem) {
	scheme, _, path := splitLocation(table.Location)
	format, serde := values["{format}"], table.SerdeParameters
	if (format != "text" && format != "csv") || (scheme != "file" && scheme != "") || !strings.HasPrefix(path, "/") || len(table.PartitionKeys) > 0 {
		return nil, metasync.Problemf("UnsupportedFormat", "file_fdw reads only text and CSV tables with a file: location and no partitions, and this one is %s at %q with %d partition keys",
			cmp.Or(format, "of another format"), table.Location, len(table.PartitionKeys))
	}
	headers, _ := strconv.Atoi(table.Parameters["skip.header.line.count"])
	options := map[string]string{
		"program":   fmt.Sprintf(`find -H %s -maxdepth 1 -type f ! -name '[._]*' -exec awk 'FNR > %d' {} +`, shellescape.Quote(path), headers),
		"format":    format,
		"delimiter": values["{delimiter}"],
	}
	if format == "csv" {
		options["quote"] = cmp.Or(serde["quoteChar"], `"`)
		options["escape"] = cmp.Or(serde["escapeChar"], options["quote"])
	} else {
		options["null"] = cmp.Or(table.Parameters["serialization.null.format"], serde["serialization.null.format"], `\N`)
	}
	return options, nil
}
