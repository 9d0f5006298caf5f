package jobcomp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"queuescope/pkg/hpc"
)

// tres stands for tres_alloc among runs that started, and tres_req among the others.
const tres = "tres"

// keyFields has the field that each column follows from. Names are not here,
// because the default mapping drops long ones from aggregations.
var keyFields = map[string]string{
	"user": "username", "group": "groupname", "account": "account", "qos": "qos", "partition": "partition",
	"state": "state", "native_state": "state", "failed": "state", "exit_code": "exit_code", "exit_signal": "exit_code",
	"cpus": tres, "gpus": tres, "gpu_type": tres, "memory": tres, "nodes": tres, "time_limit": "time_limit",
}

var eventFields = map[hpc.Event]string{hpc.Submitted: "@submit", hpc.Started: "@start", hpc.Ended: "@end"}

// bundlePlan has the server group runs by every field that the query looks at.
// Filters then work on bundles as they do on runs, so none needs translating.
type bundlePlan struct {
	hpc.Selection
	covers object // the documents that go into bundles
	fields map[string]bool
	sums   map[string]bool
}

// planBundles reports whether bundles can give the same answer as runs.
func (l *layout) planBundles(s hpc.Selection) (*bundlePlan, bool) {
	if s.Bundling == nil || (l.cluster != "" && l.exact["cluster"] == "") {
		return nil, false
	}
	p := &bundlePlan{Selection: s, covers: object{"match_all": object{}}, fields: map[string]bool{}, sums: map[string]bool{}}
	needed := []string{"nodes"}
	if s.Alive {
		p.covers = allOf([]object{compare("@submit", "gte", s.Span.From), compare("@end", "lt", s.Bundling.Settled)})
		needed = append(needed, "@submit", "@start")
	}
	for _, column := range s.Bundling.Totals {
		switch column {
		case "gpu_hours":
			p.fields[tres], p.sums["elapsed"] = true, true
		case "elapsed", "cpu_hours":
			p.sums[column] = true
		default:
			p.fields[keyFields[column]] = true
		}
	}
	for _, column := range s.Bundling.Keys {
		p.fields[keyFields[column]] = true // an unknown column gives "", which no index has
	}
	if p.fields[tres] && p.sums["cpu_hours"] {
		// The documents' own cpu_hours has only seven digits.
		delete(p.sums, "cpu_hours")
		p.sums["elapsed"] = true
	}
	needed = slices.AppendSeq(slices.AppendSeq(needed, maps.Keys(p.fields)), maps.Keys(p.sums))
	if i := slices.Index(needed, tres); i >= 0 {
		needed = slices.Replace(needed, i, i+1, "tres_alloc", "tres_req")
	}
	return p, !slices.ContainsFunc(needed, func(field string) bool { return l.exact[field] == "" })
}

// bundles asks side by side for each event of the runs that started, and of those that did not.
func (x *Index) bundles(ctx context.Context, l *layout, p *bundlePlan, conditions []object) ([]hpc.Bundle, error) {
	type part struct {
		event   hpc.Event
		started bool
	}
	parts := []part{{hpc.Ended, true}, {hpc.Ended, false}}
	if p.Alive {
		parts = append(parts, part{hpc.Submitted, true}, part{hpc.Submitted, false}, part{hpc.Started, true})
	}
	found := make([][]hpc.Bundle, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	for i, part := range parts {
		group.Go(func() error {
			field := eventFields[part.event]
			which := anyOf(terms(l.exact["nodes"], noNodes), not(exists("nodes")))
			if part.started {
				which = allOf([]object{exists("nodes"), not(terms(l.exact["nodes"], noNodes))})
			}
			return x.eachBucket(ctx, append(slices.Clip(conditions), which, within(field, p.Span)), p.sources(l, field, part.started), p.metrics(field),
				func(b *bucket, d *document) { found[i] = append(found[i], p.bundle(l, b, d, part.event, part.started)) })
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return append([]hpc.Bundle{}, slices.Concat(found...)...), nil
}

// sources names each key after its field, so that a bucket's key reads as a document.
func (p *bundlePlan) sources(l *layout, timeField string, started bool) []object {
	var sources []object
	for _, field := range slices.Sorted(maps.Keys(p.fields)) {
		if field == tres {
			field = map[bool]string{true: "tres_alloc", false: "tres_req"}[started]
		}
		sources = append(sources, object{field: object{"terms": object{"field": l.exact[field], "missing_bucket": true}}})
	}
	switch grain := p.Bundling.Grain; {
	case grain.Zone != nil:
		unit := map[bool]string{true: "1M", false: "1d"}[grain.Months]
		sources = append(sources, object{"at": object{"date_histogram": object{"field": timeField, "calendar_interval": unit, "time_zone": grain.Zone.String()}}})
	case grain.Fixed > 0:
		sources = append(sources, object{"at": object{"date_histogram": object{"field": timeField, "fixed_interval": fmt.Sprintf("%.0fs", grain.Fixed.Seconds())}}})
	case len(sources) == 0: // there must be one
		sources = append(sources, object{"state": object{"terms": object{"field": l.exact["state"], "missing_bucket": true}}})
	}
	return sources
}

func (p *bundlePlan) metrics(timeField string) object {
	metrics := object{}
	for field := range p.sums {
		metrics[field] = object{"sum": object{"field": field}}
	}
	if p.Alive {
		metrics["mean"] = object{"avg": object{"field": timeField}}
	}
	return metrics
}

func (p *bundlePlan) bundle(l *layout, b *bucket, d *document, event hpc.Event, started bool) hpc.Bundle {
	if started {
		d.NodeList = "some"
	}
	bundle := hpc.Bundle{Job: d.run(l), Event: event, Count: b.Count, At: max(b.at/1000, float64(p.Span.From))}
	if p.Alive {
		bundle.At = b.Mean.Value / 1000
	}
	job := &bundle.Job
	job.End = hpc.Time(bundle.At)
	if !started {
		return bundle
	}
	job.Start = job.End
	hours := b.Elapsed.Value / 3600
	bundle.Totals = map[string]hpc.Number{
		"elapsed":   hpc.Num(b.Elapsed.Value),
		"cpu_hours": hpc.Num(hours * job.CPUs.Float()),
		"gpu_hours": hpc.Num(hours * job.GPUs.Float()),
	}
	if p.sums["cpu_hours"] {
		bundle.Totals["cpu_hours"] = hpc.Num(b.CPUHours.Value)
	}
	return bundle
}

type bucket struct {
	Key           json.RawMessage
	Count         float64 `json:"doc_count"`
	Mean, Elapsed struct{ Value float64 }
	CPUHours      struct{ Value float64 } `json:"cpu_hours"`

	at float64 // the start of its grain, in milliseconds
}

// eachBucket pages through a composite aggregation.
func (x *Index) eachBucket(ctx context.Context, conditions, sources []object, metrics object, visit func(*bucket, *document)) error {
	composite := object{"size": pageSize, "sources": sources}
	aggregation := object{"composite": composite}
	if len(metrics) > 0 {
		aggregation["aggs"] = metrics
	}
	for seen := 0; ; {
		var page struct {
			Groups struct {
				After   json.RawMessage `json:"after_key"`
				Buckets []bucket
			}
		}
		if err := x.aggregate(ctx, conditions, object{"groups": aggregation}, &page); err != nil {
			return err
		}
		if seen += len(page.Groups.Buckets); seen > hpc.MaxRuns {
			return fmt.Errorf("the query has more than %d groups in %s: ask for a shorter range, or longer steps", hpc.MaxRuns, x)
		}
		for i := range page.Groups.Buckets {
			b := &page.Groups.Buckets[i]
			var key struct {
				document
				At float64
			}
			if err := json.Unmarshal(b.Key, &key); err != nil {
				return fmt.Errorf("%s sent a group that cannot be read: %w", x, err)
			}
			b.at = key.At
			visit(b, &key.document)
		}
		if len(page.Groups.Buckets) < pageSize {
			return nil
		}
		composite["after"] = page.Groups.After
	}
}
