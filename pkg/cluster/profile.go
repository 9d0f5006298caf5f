package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"queuescope/pkg/hpc"
)

// maxProfiled bounds the jobs of one profile. Each of their tasks is a series for the server.
const maxProfiled = 200

// Profile returns the traces of the jobs that lookup finds. It fills in the request's Jobs.
func (c *Cluster) Profile(ctx context.Context, lookup Lookup, request hpc.ProfileRequest) (Answer[hpc.Trace], error) {
	if c.stores.Profiler == nil {
		note := `there is no profile without "influx", which reads Slurm's samples: for a job's totals, ask jobs for cpu_time, max_rss or cpu_efficiency`
		return Answer[hpc.Trace]{Origin: Origin{Taken: time.Now(), Notes: []string{note}}}, nil
	}
	ctx, cancel := c.bound(ctx)
	defer cancel()
	jobs, err := c.Find(ctx, lookup)
	if err != nil {
		return Answer[hpc.Trace]{}, err
	}
	answer := Answer[hpc.Trace]{Origin: jobs.Origin}
	request.Jobs = slices.DeleteFunc(jobs.Records, func(job hpc.Job) bool { return job.Start == 0 })
	switch {
	case len(request.Jobs) == 0:
		answer.Notes = append(answer.Notes, "no job with such an id has started")
		return answer, nil
	case len(request.Jobs) > maxProfiled:
		return answer, fmt.Errorf("the ids select %d jobs, and a profile takes %d: name some of the array's tasks", len(request.Jobs), maxProfiled)
	}
	traces, err := c.stores.Profiler.Traces(ctx, request)
	answer.Records, answer.Commands = traces.Records, append(answer.Commands, traces.Command)
	if len(answer.Records) == 0 {
		answer.Notes = append(answer.Notes, "there are no samples of these jobs: they arrive in batches, a minute or two late, and only if the job is profiled")
	}
	return answer, err
}
