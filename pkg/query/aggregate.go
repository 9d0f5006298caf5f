package query

import (
	"math"
	"slices"

	"queuescope/pkg/hpc"
)

// aggregate reduces a column's known values, of which there is at least one.
type aggregate struct {
	name    string
	ofTimes bool // whether it makes sense of times too
	needs   need
	reduce  func(summary) float64
}

// summary is of a column's known values.
type summary struct {
	total, least, most float64
	records            float64   // more than the values where one is a bundle's total
	values             []float64 // only if each record is needed
}

// Two aggregates are not in this table, since they do not reduce numbers.
const (
	count    = "count"
	distinct = "distinct"
)

// need is what an aggregate must know of a column.
type need uint8

const (
	theTotal  need = iota
	eachValue      // but not how often it occurs
	eachRecord
)

var aggregates = []aggregate{
	{"sum", false, theTotal, func(s summary) float64 { return s.total }},
	{"avg", true, theTotal, func(s summary) float64 { return s.total / s.records }},
	{"min", true, eachValue, func(s summary) float64 { return s.least }},
	{"max", true, eachValue, func(s summary) float64 { return s.most }},
	{"p50", true, eachRecord, percentile(0.50)},
	{"p90", true, eachRecord, percentile(0.90)},
	{"p95", true, eachRecord, percentile(0.95)},
	{"p99", true, eachRecord, percentile(0.99)},
}

// aggregatesOf names the aggregates that apply to a column.
func aggregatesOf(c *column) []string {
	var names []string
	for _, a := range aggregates {
		if c.kind == numberKind || (c.kind == timeKind && a.ofTimes) {
			names = append(names, a.name)
		}
	}
	return append(names, distinct)
}

// percentile interpolates linearly between the two nearest ranks.
func percentile(fraction float64) func(summary) float64 {
	return func(s summary) float64 {
		slices.Sort(s.values)
		whole, part := math.Modf(fraction * float64(len(s.values)-1))
		below := int(whole)
		above := min(below+1, len(s.values)-1)
		return s.values[below] + part*(s.values[above]-s.values[below])
	}
}

// apply skips nulls. Rows that are all null give null; only no rows at all sum to 0.
func (a aggregate) apply(c *column, rows rows) hpc.Number {
	s := summary{least: math.Inf(1), most: math.Inf(-1)}
	if a.needs == eachRecord {
		s.values = make([]float64, 0, rows.count())
	}
	for r := range rows.all {
		n := c.number(r)
		if r.bundle != nil && a.needs == theTotal {
			n = r.bundle.Totals[c.name].Or(hpc.Num(n.Float() * r.bundle.Count))
		}
		if !n.Known() {
			continue
		}
		value := n.Float()
		s.total, s.least, s.most, s.records = s.total+value, min(s.least, value), max(s.most, value), s.records+r.count()
		if a.needs == eachRecord {
			s.values = append(s.values, value)
		}
	}
	switch {
	case s.records > 0:
		return hpc.Num(a.reduce(s))
	case rows.count() == 0 && a.name == "sum":
		return hpc.Num(0)
	}
	return hpc.Number{}
}

func countRows(rows rows) hpc.Number {
	total := 0.0
	for r := range rows.all {
		total += r.count()
	}
	return hpc.Num(total)
}

func countDistinct(c *column, rows rows) hpc.Number {
	seen := map[cell]bool{}
	var cells []cell
	for r := range rows.all {
		cells = c.cells(cells[:0], r)
		for _, value := range cells {
			seen[value] = true
		}
	}
	delete(seen, cell{})
	return hpc.Num(len(seen))
}
