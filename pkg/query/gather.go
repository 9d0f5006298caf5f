package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
)

// part is one cluster's share of an answer.
type part struct {
	// rows is called when it is the query's turn. Until then a part holds little of its own.
	rows   func() source
	size   int // about how many rows there are
	origin cluster.Origin
	since  hpc.Time // if set, the time before which rows are missing
}

// gather asks the clusters side by side, and decides what a failure means. It
// also reports whether every cluster gave a fresh answer.
func (p *plan) gather(ctx context.Context, clusters []*cluster.Cluster, report *report) (good []part, whole bool, err error) {
	if (p.ids != nil && len(p.ids.refs) == 0) || (p.steps != nil && p.steps.count() == 0) {
		return nil, false, nil
	}
	parts, errs := make([]part, len(clusters)), make([]error, len(clusters))
	var wg sync.WaitGroup
	for i, c := range clusters {
		wg.Go(func() {
			defer hpc.Recover(&errs[i])
			parts[i], errs[i] = p.dataset.load(ctx, c, p)
		})
	}
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}

	var failures []error
	whole = true
	for i, part := range parts {
		name, err := clusters[i].Name, errs[i]
		whole = whole && err == nil && part.origin.Flaw == nil
		if err == nil && p.format == formatNumeric {
			err = part.origin.Flaw // a rule must never act on stale data
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			continue
		}
		report.add(name, part.origin)
		good, p.since[clusters[i]] = append(good, part), part.since
	}
	partialTotal := p.format == formatNumeric && p.grouped && !slices.Contains(p.groupBy, hpcColumn)
	if len(good) == 0 || (len(failures) > 0 && partialTotal) {
		return nil, false, errors.Join(failures...)
	}
	for _, failure := range failures {
		report.warn(failure.Error() + " (its rows are left out)")
	}
	return good, whole, nil
}
