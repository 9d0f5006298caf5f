package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"queuescope/pkg/hpc"
	"queuescope/pkg/settings"
)

// course gives a group's value in each step.
type course func(rows rows, s *steps) []hpc.Number

// measure is a metric of a dataset whose answers are always over time.
type measure struct {
	heading
	course course

	needs   string // the column that it reads, if any
	waiting bool   // whether it counts jobs that wait
	ofNodes bool   // whether it is about nodes, not jobs
}

func (p *plan) parseMeasure(term string) (metric, error) {
	term = strings.Join(strings.Fields(term), "")
	var known []string
	for _, m := range p.dataset.measures {
		if known = append(known, m.name); m.name != term {
			continue
		}
		if m.ofNodes && slices.ContainsFunc(p.groupBy, func(c *column) bool { return !describesNodes(c) }) {
			return metric{}, errors.New(m.name + " can be grouped only by hpc and partition: ask for it in a query of its own")
		}
		if m.needs != "" {
			p.exact[m.needs] = true
		}
		if !slices.Contains(p.measures, m) {
			p.measures = append(p.measures, m)
		}
		return metric{heading: m.heading, course: m.course}, nil
	}
	return metric{}, fmt.Errorf("%s has no metric %.60q: the nearest is %q", p.dataset.name, term, settings.Nearest(term, known))
}

func divideCourses(a, b course) course {
	return func(rows rows, s *steps) []hpc.Number {
		values := a(rows, s)
		for i, divisor := range b(rows, s) {
			values[i] = hpc.Num(values[i].Float() / divisor.Float())
		}
		return values
	}
}
