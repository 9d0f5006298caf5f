package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"queuescope/pkg/hpc"
)

// metric is a column, an aggregate, a measure, or the quotient of two of a kind.
// It has one of column, reduce and course.
type metric struct {
	heading
	column *column
	reduce func(rows) hpc.Number
	course course
}

var callPattern = regexp.MustCompile(`^(\w+)\s*\((.*)\)$`)

// parseMetric names the metric as it is spelled.
func (p *plan) parseMetric(spelled string) (metric, error) {
	spelled = strings.TrimSpace(spelled)
	left, right, divides := strings.Cut(spelled, "/")
	if strings.Contains(right, "/") || strings.Count(left, "(") != strings.Count(left, ")") {
		return metric{}, fmt.Errorf("cannot read the metric %.60q: write a column, an aggregate such as sum(x), a/b, or sum(a)/sum(b)", spelled)
	}
	m, err := p.parseTerm(left)
	if err == nil && divides {
		var divisor metric
		if divisor, err = p.parseTerm(right); err == nil {
			m, err = divide(m, divisor)
		}
	}
	m.name = spelled
	return m, err
}

func (p *plan) parseTerm(term string) (metric, error) {
	term = strings.ToLower(strings.TrimSpace(term))
	if p.dataset.measures != nil {
		return p.parseMeasure(term)
	}
	if term == count {
		h := heading{name: count, help: "The number of rows.", kind: numberKind, unit: p.dataset.counts}
		return metric{heading: h, reduce: countRows}, nil
	}
	call := callPattern.FindStringSubmatch(term)
	if call == nil {
		c, err := p.use(term)
		if err != nil {
			return metric{}, err
		}
		return metric{heading: c.heading, column: c}, nil
	}

	function := call[1]
	if function == count {
		return metric{}, fmt.Errorf("cannot read the metric %.60q: write count for the rows, or distinct(x) for a column's values", term)
	}
	c, err := p.fill(call[2])
	if err != nil {
		return metric{}, err
	}
	if allowed := aggregatesOf(c); !slices.Contains(allowed, function) {
		return metric{}, fmt.Errorf("there is no %.20s of %s: use %s", function, c.name, strings.Join(allowed, ", "))
	}
	m := metric{heading: c.heading}
	m.name = term
	if function == distinct {
		m.kind, m.unit, p.exact[c.name] = numberKind, plain, true
		m.reduce = func(rows rows) hpc.Number { return countDistinct(c, rows) }
		return m, nil
	}
	a := aggregates[slices.IndexFunc(aggregates, func(a aggregate) bool { return a.name == function })]
	switch a.needs {
	case theTotal:
		p.summed[c.name] = true
	case eachValue:
		p.exact[c.name] = true
	case eachRecord:
		p.needsRuns = true
	}
	m.reduce = func(rows rows) hpc.Number { return a.apply(c, rows) }
	return m, nil
}

func divide(a, b metric) (metric, error) {
	for _, operand := range []metric{a, b} {
		if operand.kind != numberKind {
			return metric{}, fmt.Errorf("%s is not a number, so it cannot be part of a division", operand.name)
		}
	}
	m := metric{heading: heading{kind: numberKind, unit: quotientUnit(a.unit, b.unit)}}
	// Division by 0 gives an infinity or NaN, and Num makes null of both.
	switch {
	case a.course != nil:
		m.course = divideCourses(a.course, b.course)
	case a.reduce != nil && b.reduce != nil:
		m.reduce = func(rows rows) hpc.Number { return hpc.Num(a.reduce(rows).Float() / b.reduce(rows).Float()) }
	case a.column != nil && b.column != nil:
		m.column = &column{heading: m.heading, number: func(r row) hpc.Number {
			return hpc.Num(a.column.number(r).Float() / b.column.number(r).Float())
		}}
	default:
		return metric{}, fmt.Errorf("%s/%s mixes a column with an aggregate: divide two of a kind, as in sum(x)/count", a.name, b.name)
	}
	return m, nil
}

func quotientUnit(a, b unit) unit {
	switch {
	case a == b && a != plain:
		return ratio
	case b == seconds || b == size || b == hours:
		return plain
	}
	return a // such as bytes for each CPU
}
