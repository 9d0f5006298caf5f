package pbs

import (
	"context"
	"fmt"
	"strings"

	"queuescope/pkg/hpc"
)

// Queue implements hpc.Scheduler.
func (s *Scheduler) Queue(ctx context.Context) (hpc.Listing[hpc.Job], error) {
	return s.jobs(ctx, s.server.queue, func(*hpc.Job) bool { return true })
}

// EndedJobs implements hpc.Scheduler. It lists all that the server keeps.
func (s *Scheduler) EndedJobs(ctx context.Context, _ hpc.Span, _ bool) (hpc.Listing[hpc.Job], error) {
	return s.jobs(ctx, s.server.history, (*hpc.Job).Ended)
}

func (s *Scheduler) jobs(ctx context.Context, line string, keep func(*hpc.Job) bool) (hpc.Listing[hpc.Job], error) {
	return list(ctx, s.runner, bulky(line), func(out hpc.Output) ([]hpc.Job, error) { return s.server.parseJobs(out, keep) })
}

func (f *flavour) parseJobs(out hpc.Output, keep func(*hpc.Job) bool) ([]hpc.Job, error) {
	var (
		job    hpc.Job
		traits hpc.Traits
	)
	jobs := hpc.NewJobList(0)
	err := f.readJobs(out, jobAttributes, atMost(maxJobs, "jobs", func(r record) error {
		id := shortID(r.first(heading, "Job_Id"))
		ref, err := hpc.ParseJobRef(id)
		switch {
		case err != nil || r["job_state"] == "":
			return fmt.Errorf("%.60q is not a job with a state, so %w", id, errFormat)
		case strings.HasSuffix(id, "[]"):
			return nil // an array's parent, which is listed beside its tasks
		}
		job, traits = hpc.Job{Ref: ref, RawID: ref.Number, ID: strings.Clone(id), Traits: &traits, Seen: out.Now}, hpc.Traits{}
		if f.describe(&job, r, jobs.Texts); keep(&job) {
			jobs.Add(&job)
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	return jobs.Jobs(), nil
}

// shortID drops the server's name, which is the same for every job.
func shortID(id string) string {
	id, _, _ = strings.Cut(id, ".")
	return id
}
