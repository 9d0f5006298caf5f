package query

// DatasetInfo describes a dataset to the editor, the command line and the reference page.
type DatasetInfo struct {
	Name        string       `json:"name"`
	Help        string       `json:"help"`
	Key         []string     `json:"key"`
	Brief       []string     `json:"brief"`  // the columns worth seeing first
	JobIDs      bool         `json:"jobIds"` // whether job ids narrow it
	NeedsJobIDs bool         `json:"needsJobIds,omitempty"`
	OverTime    bool         `json:"overTime,omitempty"` // whether every answer has steps
	Past        bool         `json:"past,omitempty"`     // whether its rows are those of the time range
	Columns     []ColumnInfo `json:"columns"`
	// Measures, if there are any, are the metrics. The columns then only filter and group.
	Measures []MeasureInfo `json:"measures,omitempty"`
}

// MeasureInfo describes a metric over time.
type MeasureInfo struct {
	Name string `json:"name"`
	Help string `json:"help"`
	Unit string `json:"unit,omitempty"`
}

// ColumnInfo describes a column.
type ColumnInfo struct {
	Name       string   `json:"name"`
	Help       string   `json:"help"`
	Type       string   `json:"type"` // string, number or time
	Unit       string   `json:"unit,omitempty"`
	List       bool     `json:"list,omitempty"`      // names joined by commas
	OnRequest  bool     `json:"onRequest,omitempty"` // left out unless it is asked for
	Usage      bool     `json:"usage,omitempty"`     // costs a further command
	Aggregates []string `json:"aggregates"`
}

// Schema describes the catalogue.
func Schema() []DatasetInfo {
	infos := make([]DatasetInfo, len(datasets))
	for i, d := range datasets {
		infos[i] = DatasetInfo{
			Name: d.name, Help: d.help, Key: append([]string{}, d.key...), Brief: d.brief,
			JobIDs: d.takesIDs, NeedsJobIDs: d.needsIDs, OverTime: d.measures != nil, Past: d.ofPast,
		}
		for _, m := range d.measures {
			infos[i].Measures = append(infos[i].Measures, MeasureInfo{m.name, m.help, string(m.unit)})
		}
		for _, c := range d.columns {
			infos[i].Columns = append(infos[i].Columns, ColumnInfo{
				Name: c.name, Help: c.help, Type: string(c.kind), Unit: string(c.unit),
				List: c.list, OnRequest: c.onRequest, Usage: c.usage, Aggregates: aggregatesOf(c),
			})
		}
	}
	return infos
}
