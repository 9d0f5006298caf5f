package cluster

import (
	"context"
	"fmt"
	"slices"

	"queuescope/pkg/hpc"
)

// MaxUsage bounds the jobs whose usage one query asks for: each running one is a call to its nodes.
const MaxUsage = 1000

// WithUsage returns a copy of jobs, in which the wanted ones have the usage that the account may see.
func (c *Cluster) WithUsage(ctx context.Context, jobs Answer[hpc.Job], wanted func(*hpc.Job) bool) (Answer[hpc.Job], error) {
	detected := c.scheduler.last(whole{})
	if detected == nil {
		return jobs, nil
	}
	reader, ok := detected.value.(hpc.UsageReader)
	if !ok {
		return jobs, nil
	}
	var (
		asked  []hpc.Job
		key    []byte
		hidden bool
	)
	for i := range jobs.Records {
		job := &jobs.Records[i]
		if !wanted(job) {
			continue
		}
		if reader.ShowsUsage(job) {
			asked, key = append(asked, *job), fmt.Appendln(key, job.RawID, job.Submit, job.End)
		} else if job.State == hpc.Running {
			hidden = true
		}
	}
	if hidden {
		jobs.Notes = append(jobs.Notes, "a running job's usage is shown only to its owner")
	}
	if len(asked) > MaxUsage {
		return jobs, fmt.Errorf("the usage of %d jobs is asked for, and the limit is %d: add a filter, or use history without job ids", len(asked), MaxUsage)
	}
	if len(asked) == 0 {
		return jobs, nil
	}
	used, err := snapshot(ctx, c, &c.usage, string(key), func(_ hpc.Scheduler, ctx context.Context) (hpc.Listing[hpc.Job], error) {
		return reader.Usage(ctx, asked)
	})
	if err != nil {
		used.Origin = Origin{Taken: jobs.Taken, Flaw: fmt.Errorf("the usage columns are null: %w", err)}
	}
	jobs.Add(used.Origin)

	type run struct {
		hpc.JobRef
		submit hpc.Time
	}
	usage := map[run]*hpc.Usage{}
	for _, job := range used.Records {
		usage[run{job.Ref, job.Submit}] = job.Usage
	}
	jobs.Records = slices.Clone(jobs.Records)
	for i := range jobs.Records {
		jobs.Records[i].Usage = usage[run{jobs.Records[i].Ref, jobs.Records[i].Submit}]
	}
	return jobs, nil
}
