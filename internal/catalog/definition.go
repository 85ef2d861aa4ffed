package catalog

import (
	"maps"
	"slices"
)

// The parameters that say how a table's files are read. No others leave the metastore: they change
// with every commit, or can hold a storage handler's password.
var (
	DefiningParameters = []string{
		"comment", TypeKey, "storage_handler", "spark.sql.sources.provider", "transactional", "transactional_properties",
		"skip.header.line.count", "skip.footer.line.count", "serialization.null.format",
	}
	DefiningSerdeParameters = []string{
		"field.delim", "line.delim", "escape.delim", "serialization.format", "serialization.null.format", "serialization.encoding",
		"separatorChar", "quoteChar", "escapeChar",
	}
)

// Definition is what a reader of a table must know. Its JSON is part of the sync's events.
type Definition struct {
	Database string `json:"database"`
	Table    string `json:"name"`
	// ID is zero where it is unknown, as over Thrift before Hive 4.
	ID int64 `json:"metastoreId,omitempty"`
	// CreateTime counts seconds. Like ID, it survives a rename.
	CreateTime      int64             `json:"createTime"`
	Type            string            `json:"type"`
	Location        string            `json:"location,omitempty"`
	InputFormat     string            `json:"inputFormat,omitempty"`
	Serde           string            `json:"serde,omitempty"`
	Columns         []Column          `json:"columns,omitempty"`
	PartitionKeys   []Column          `json:"partitionKeys,omitempty"`
	Parameters      map[string]string `json:"parameters,omitempty"`
	SerdeParameters map[string]string `json:"serdeParameters,omitempty"`
}

// Name returns the table's name.
func (d *Definition) Name() Name { return Name{d.Database, d.Table} }

// Equal reports whether nothing differs.
func (d *Definition) Equal(other *Definition) bool {
	return d.Name() == other.Name() && d.ID == other.ID && d.CreateTime == other.CreateTime && d.Type == other.Type &&
		d.Location == other.Location && d.InputFormat == other.InputFormat && d.Serde == other.Serde &&
		slices.Equal(d.Columns, other.Columns) && slices.Equal(d.PartitionKeys, other.PartitionKeys) &&
		maps.Equal(d.Parameters, other.Parameters) && maps.Equal(d.SerdeParameters, other.SerdeParameters)
}
