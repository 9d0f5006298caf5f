package query

import (
	"slices"
	"strings"

	"queuescope/pkg/hpc"
)

// cell is one value: text or a number, as its column has it. The zero value is null.
type cell struct {
	text   string
	number hpc.Number
}

func (c *column) cell(r row) cell {
	if c.kind == textKind {
		return cell{text: c.text(r)}
	}
	return cell{number: c.number(r)}
}

// cells appends the values under which a row is counted: one, or each name in a list.
func (c *column) cells(to []cell, r row) []cell {
	value := c.cell(r)
	if !c.list || !strings.Contains(value.text, ",") {
		return append(to, value)
	}
	for name := range hpc.Names(value.text) {
		to = append(to, cell{text: name})
	}
	return to
}

// field is a column of an answer. Its values are computed when they are read.
type field struct {
	heading
	at     func(index int) cell
	course func(index int) []hpc.Number // if it is a metric over time
}

// table is an answer before it takes a format.
type table struct {
	name    string
	keys    []field // they tell rows apart, and become labels
	metrics []field
	length  int
	order   []int // the rows' indexes, sorted; of a table, only as many as its limit keeps
}

func (p *plan) filter(found source) rows {
	kept := found.rows()
	for _, f := range p.filters {
		kept.places = slices.DeleteFunc(kept.places, func(place int32) bool {
			r := found.at(int(place))
			return !f.test(r) && (!r.isNode() || describesNodes(f.column))
		})
	}
	return kept
}

func (p *plan) evaluate(rows rows) (*table, error) {
	t := &table{name: p.dataset.name}
	var (
		fieldOf func(metric) field
		length  int
	)
	if p.grouped {
		groups := groupRows(rows, p.groupBy)
		length, fieldOf = len(groups), func(m metric) field { return p.groupField(groups, m) }
	} else {
		length, fieldOf = rows.count(), func(m metric) field {
			return field{heading: m.heading, at: func(i int) cell { return m.column.cell(rows.at(i)) }}
		}
	}

	keys := p.keys(rows)
	if p.overTime && p.format == formatTable {
		var err error
		if length, fieldOf, err = p.unfold(length, fieldOf); err != nil {
			return nil, err
		}
		keys = append([]*column{timeColumn}, keys...)
	}
	for _, c := range keys {
		t.keys = append(t.keys, fieldOf(metric{heading: c.heading, column: c}))
	}
	for _, m := range p.metrics {
		if !slices.Contains(keys, m.column) {
			t.metrics = append(t.metrics, fieldOf(m))
		}
	}

	var order []sortField
	for _, key := range p.order {
		order = append(order, sortField{fieldOf(key.metric), key.descending})
	}
	// Plain rows come in the scheduler's order. Groups have none of their own.
	if p.grouped {
		for _, key := range t.keys {
			order = append(order, sortField{field: key})
		}
	}
	t.length, t.order = length, sortRows(length, order, p.rowsKept(length))
	return t, nil
}

// rowsKept is all of them where the limit counts values or series, not rows.
func (p *plan) rowsKept(length int) int {
	if p.format == formatTable {
		return min(p.limit, length)
	}
	return length
}

func (p *plan) keys(rows rows) []*column {
	if p.grouped {
		return p.groupBy
	}
	keys := []*column{hpcColumn}
	for _, c := range p.dataset.columns {
		if slices.Contains(p.dataset.key, c.name) || (c.name == p.dataset.subkey && countDistinct(c, rows).Float() > 0) {
			keys = append(keys, c)
		}
	}
	return keys
}

func (p *plan) groupField(groups []group, m metric) field {
	if m.column == nil && p.overTime {
		return p.courseField(groups, m)
	}
	if m.reduce != nil {
		return field{heading: m.heading, at: func(i int) cell { return cell{number: m.reduce(groups[i].rows)} }}
	}
	position := slices.Index(p.groupBy, m.column)
	return field{heading: m.heading, at: func(i int) cell { return groups[i].key[position] }}
}
