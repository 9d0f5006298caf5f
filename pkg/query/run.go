package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"queuescope/pkg/cluster"
)

// Run answers a query from those of clusters that it names. The error is an
// InvalidError if the query is at fault, and then nothing has run.
func Run(ctx context.Context, q Query, clusters []*cluster.Cluster) (data.Frames, error) {
	p, err := compile(q)
	if err == nil {
		clusters, err = choose(clusters, items(q.HPC))
	}
	if err != nil {
		return nil, InvalidError{err}
	}
	report := &report{taken: time.Now()}
	report.inform(p.notes...)
	rows, err := p.gather(ctx, clusters, report)
	if err != nil {
		return nil, err
	}
	t, err := p.evaluate(rows)
	if err != nil {
		return nil, err
	}

	var frames data.Frames
	switch p.format {
	case formatNumeric:
		frames = data.Frames{t.numericFrame(p.limit, report)}
	case formatTimeSeries:
		frames = t.seriesFrames(p.pointTimes(report.taken), p.limit, report)
	default:
		frames = data.Frames{t.tableFrame(p.limit, report)}
	}
	report.attach(frames[0].Meta)
	return frames, nil
}

// pointTimes returns the start of each step, or the time of a snapshot.
func (p *plan) pointTimes(taken time.Time) []time.Time {
	if p.overTime {
		times := make([]time.Time, p.steps.count())
		for i := range times {
			times[i] = time.Unix(int64(p.steps.edges[i]), 0).UTC()
		}
		return times
	}
	// A fresh snapshot is taken just after the range's end, and would fall off the panel.
	if late := taken.Sub(p.to); late > 0 && late < time.Minute {
		taken = p.to
	}
	return []time.Time{taken}
}

func choose(clusters []*cluster.Cluster, names []string) ([]*cluster.Cluster, error) {
	if len(clusters) == 0 {
		return nil, errors.New("the data source has no cluster: add one in its settings")
	}
	if len(names) == 0 || slices.Contains(names, all) {
		return clusters, nil
	}
	known := make([]string, len(clusters))
	for i, c := range clusters {
		known[i] = c.Name
	}
	chosen := make([]*cluster.Cluster, len(names))
	for i, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("there is no cluster %.60q: choose among %s", name, strings.Join(known, ", "))
		}
		chosen[i] = clusters[at]
	}
	return chosen, nil
}

// gather asks the clusters side by side, and decides what a failure means.
func (p *plan) gather(ctx context.Context, clusters []*cluster.Cluster, report *report) ([]row, error) {
	if (p.ids != nil && len(p.ids.refs) == 0) || (p.steps != nil && p.steps.count() == 0) {
		return nil, nil
	}
	parts := make([]struct {
		part
		err error
	}, len(clusters))
	var wg sync.WaitGroup
	for i, c := range clusters {
		wg.Go(func() { parts[i].part, parts[i].err = p.dataset.load(ctx, c, p) })
	}
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	var (
		rows     []row
		failures []error
		whole    = true
	)
	for i, part := range parts {
		name := clusters[i].Name
		whole = whole && part.err == nil && part.origin.Flaw == nil
		if part.err == nil && p.format == formatNumeric {
			part.err = part.origin.Flaw // a rule must never act on stale data
		}
		if part.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, part.err))
			continue
		}
		report.add(name, part.origin)
		p.since[clusters[i]] = part.since
		if rows == nil {
			rows = part.rows
		} else {
			rows = append(rows, part.rows...)
		}
	}
	partialTotal := p.format == formatNumeric && p.grouped && !slices.Contains(p.groupBy, hpcColumn)
	if len(failures) == len(parts) || (len(failures) > 0 && partialTotal) {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		report.warn(failure.Error() + " (its rows are left out)")
	}
	if p.ids != nil && whole && !p.dataset.ofPast {
		report.inform(p.ids.unknown(rows))
	}
	return rows, nil
}
