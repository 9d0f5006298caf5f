package query

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// maxItems is several times the columns of any dataset.
	maxItems = 200
	// maxProgram bounds what a query's patterns compile to. Their length does not:
	// a{1000} is a thousand steps.
	maxProgram = 200_000
)

// checkSize fails if just preparing the query would take too much time or memory.
func (q Query) checkSize() error {
	count := func(entries Texts) int { return strings.Count(strings.Join(entries, ","), ",") + 1 }
	if max(count(q.HPC), count(q.Metrics), count(q.GroupBy), count(q.Sort), len(q.Filters)) > maxItems {
		return fmt.Errorf(`one of "hpc", "metrics", "groupBy", "sort" and "filters" has more than %d entries: ask for less at once`, maxItems)
	}
	size := 0
	for _, f := range q.Filters {
		if !strings.Contains(f.Operator, "~") {
			continue
		}
		for _, value := range slices.Concat(f.Values, f.Value) {
			if len(value) > maxPattern {
				continue // the filter has a better word for this, as for one that is malformed
			}
			if pattern, err := syntax.Parse(value, syntax.Perl); err == nil {
				size += perPattern + programSize(pattern)
			}
			if size > maxProgram {
				return fmt.Errorf("the query's patterns come to more than %d characters with their repeats spelled out: simplify them, or list the values with =", maxProgram)
			}
		}
	}
	return nil
}

// perPattern stands for what even an empty pattern takes.
const perPattern = 20

func programSize(pattern *syntax.Regexp) int {
	size := max(len(pattern.Rune), 1)
	for _, part := range pattern.Sub {
		size += programSize(part)
	}
	return size * max(pattern.Min, pattern.Max, 1)
}
