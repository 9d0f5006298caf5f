package query

// DatasetInfo describes a dataset to the editor, the command line and the reference page.
type DatasetInfo struct {
	Name    string       `json:"name"`
	Help    string       `json:"help"`
	Key     []string     `json:"key"`
	Brief   []string     `json:"brief"`  // the columns worth seeing first
	JobIDs  bool         `json:"jobIds"` // whether job ids narrow it
	Columns []ColumnInfo `json:"columns"`
}

// ColumnInfo describes a column.
type ColumnInfo struct {
	Name       string   `json:"name"`
	Help       string   `json:"help"`
	Type       string   `json:"type"` // string, number or time
	Unit       string   `json:"unit,omitempty"`
	List       bool     `json:"list,omitempty"`      // names joined by commas
	OnRequest  bool     `json:"onRequest,omitempty"` // left out unless it is asked for
	Aggregates []string `json:"aggregates"`
}

// Schema describes the catalogue.
func Schema() []DatasetInfo {
	infos := make([]DatasetInfo, len(datasets))
	for i, d := range datasets {
		infos[i] = DatasetInfo{Name: d.name, Help: d.help, Key: append([]string{}, d.key...), Brief: d.brief, JobIDs: d.takesIDs}
		for _, c := range d.columns {
			infos[i].Columns = append(infos[i].Columns, ColumnInfo{
				Name: c.name, Help: c.help, Type: string(c.kind), Unit: string(c.unit),
				List: c.list, OnRequest: c.onRequest, Aggregates: aggregatesOf(c),
			})
		}
	}
	return infos
}
