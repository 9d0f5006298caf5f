package query

import (
	"context"
	"maps"
	"slices"
	"strings"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
)

var historyDataset = &dataset{
	name:     "history",
	help:     "A run of a job that ended within the time range, counted whole.",
	key:      []string{"job_id", "run"},
	brief:    []string{"name", "user", "partition", "state", "exit_code", "cpus", "gpus", "wait", "elapsed", "end_time"},
	counts:   jobs,
	takesIDs: true,
	ofPast:   true,
	columns: catalogue(slices.Insert(slices.Clone(jobColumns), 1,
		number("run", plain, "Counts a requeued job's runs from 1.", func(j *hpc.Job) hpc.Number { return hpc.Num(int(j.Run)) }))),
	load: func(ctx context.Context, c *cluster.Cluster, p *plan) (part, error) {
		request := p.pastRequest(c)
		request.RunNumbers = !p.grouped || p.uses["run"]
		return loadPast(ctx, c, p, request)
	},
}

// pastRequest tells a source what it may leave out or add up itself.
func (p *plan) pastRequest(c *cluster.Cluster) cluster.PastRequest {
	request := cluster.PastRequest{Usage: p.needsUsage, Selection: hpc.Selection{Span: p.steps.span(), Equal: map[string][]string{}}}
	for _, f := range p.filters {
		for _, value := range f.equals {
			if f.column.anyCase {
				value = strings.ToUpper(value)
			}
			if request.Equal[f.column.name] = append(request.Equal[f.column.name], value); value == me {
				request.Equal[f.column.name] = append(request.Equal[f.column.name], c.User)
			}
		}
	}
	if p.ids != nil {
		request.Numbers = cluster.Numbers(p.ids.refs)
	} else if p.grouped && !p.needsRuns {
		request.Bundling = &hpc.Bundling{
			Keys:   slices.DeleteFunc(slices.Sorted(maps.Keys(p.exact)), func(name string) bool { return name == hpcColumn.name }),
			Totals: slices.Sorted(maps.Keys(p.summed)),
			Grain:  p.steps.grain,
		}
	}
	return request
}

func loadPast(ctx context.Context, c *cluster.Cluster, p *plan, request cluster.PastRequest) (part, error) {
	past, err := c.Past(ctx, request)
	return part{size: past.Size(), origin: past.Origin, since: past.Since, rows: func() source {
		runs := past.AllRuns()
		if p.ids != nil {
			runs = slices.DeleteFunc(runs, func(run *hpc.Job) bool { return !run.IsAmong(p.ids.set) })
		}
		if !p.grouped {
			slices.SortFunc(runs, newestFirst)
		}
		return concat(
			sourceOf(runs, func(run **hpc.Job) row { return row{cluster: c, record: *run} }),
			bundleRows(c, past.Bundles),
		)
	}}, err
}

func newestFirst(a, b *hpc.Job) int {
	if a.End != b.End {
		return int(b.End - a.End)
	}
	if order := a.Ref.Compare(b.Ref); order != 0 {
		return order
	}
	return int(b.Run) - int(a.Run)
}

// byStep turns an aggregate into a course over the steps in which the runs had an event.
func byStep(reduce func(rows) hpc.Number, when func(*hpc.Job) hpc.Time) course {
	return func(rows rows, s *steps) []hpc.Number {
		within := make([][]int32, s.count())
		for index, place := range rows.places {
			if i := s.index(float64(when(rows.at(index).job()))); i >= 0 && i < len(within) {
				within[i] = append(within[i], place)
			}
		}
		values := make([]hpc.Number, len(within))
		for i := range values {
			rows.places = within[i]
			values[i] = reduce(rows)
		}
		return values
	}
}
