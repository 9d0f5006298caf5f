package query

import (
	"math"
	"slices"

	"queuescope/pkg/hpc"
)

// aggregate reduces a column's known values, of which there is at least one. They
// come from count records, since one value may be a bundle's total.
type aggregate struct {
	name    string
	ofTimes bool // whether it makes sense of times too
	needs   need
	reduce  func(values []float64, count float64) float64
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
	{"sum", false, theTotal, func(values []float64, _ float64) float64 { return sum(values) }},
	{"avg", true, theTotal, func(values []float64, count float64) float64 { return sum(values) / count }},
	{"min", true, eachValue, func(values []float64, _ float64) float64 { return slices.Min(values) }},
	{"max", true, eachValue, func(values []float64, _ float64) float64 { return slices.Max(values) }},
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

func sum(values []float64) float64 {
	total := 0.0
	for _, v := range values {
		total += v
	}
	return total
}

// percentile interpolates linearly between the two nearest ranks.
func percentile(fraction float64) func([]float64, float64) float64 {
	return func(values []float64, _ float64) float64 {
		slices.Sort(values)
		whole, part := math.Modf(fraction * float64(len(values)-1))
		below := int(whole)
		above := min(below+1, len(values)-1)
		return values[below] + part*(values[above]-values[below])
	}
}

// apply skips nulls. Rows that are all null give null; only no rows at all sum to 0.
func (a aggregate) apply(c *column, rows rows) hpc.Number {
	values, count := make([]float64, 0, rows.count()), 0.0
	for r := range rows.all {
		n := c.number(r)
		if r.bundle != nil && a.needs == theTotal {
			n = r.bundle.Totals[c.name].Or(hpc.Num(n.Float() * r.bundle.Count))
		}
		if n.Known() {
			values, count = append(values, n.Float()), count+r.count()
		}
	}
	switch {
	case len(values) > 0:
		return hpc.Num(a.reduce(values, count))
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
