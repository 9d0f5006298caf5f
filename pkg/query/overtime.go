package query

import (
	"fmt"
	"slices"

	"queuescope/pkg/hpc"
)

// maxPoints bounds the groups times the steps of a table over time, before it is cut.
const maxPoints = 2_000_000

var timeColumn = &column{heading: heading{name: "time", help: "The step's start.", kind: timeKind}}

// courseField gives a field a value for each step. Its one value, by which series
// are sorted, is the sum of those.
func (p *plan) courseField(groups []group, m metric) field {
	compute := m.course
	if compute == nil {
		compute = byStep(m.reduce, func(j *hpc.Job) hpc.Time { return j.End })
	}
	f := field{heading: m.heading}
	f.course = func(i int) []hpc.Number {
		values := compute(groups[i].rows, p.steps)
		for step, since := 0, p.sinceOf(groups[i]); step < len(values) && p.steps.edges[step] < since; step++ {
			values[step] = hpc.Number{}
		}
		return values
	}
	f.at = func(i int) (total cell) {
		for _, value := range f.course(i) {
			total.number = total.number.Plus(value)
		}
		return total
	}
	return f
}

// sinceOf returns the time before which some of a group's runs may be missing.
func (p *plan) sinceOf(g group) (since hpc.Time) {
	if slices.Contains(p.groupBy, hpcColumn) {
		return p.since[g.rows.at(0).cluster]
	}
	for _, t := range p.since {
		since = max(since, t)
	}
	return since
}

// unfold turns the fields of groups into those of a table with a row for each group in each step.
func (p *plan) unfold(groups int, fieldOf func(metric) field) (int, func(metric) field, error) {
	steps := p.steps.count()
	if groups*steps > maxPoints {
		return 0, nil, fmt.Errorf("%d groups in %d steps are more than %d rows: choose a longer step, or fewer groups", groups, steps, maxPoints)
	}
	return groups * steps, func(m metric) field {
		if m.column == timeColumn {
			return field{heading: m.heading, at: func(i int) cell { return cell{number: p.steps.edges[i%steps].Number()} }}
		}
		f := fieldOf(m)
		if f.course == nil {
			return field{heading: m.heading, at: func(i int) cell { return f.at(i / steps) }}
		}
		courses := make([][]hpc.Number, groups)
		return field{heading: m.heading, at: func(i int) cell {
			if courses[i/steps] == nil {
				courses[i/steps] = f.course(i / steps)
			}
			return cell{number: courses[i/steps][i%steps]}
		}}
	}, nil
}
