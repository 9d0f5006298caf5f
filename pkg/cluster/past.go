package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"queuescope/pkg/hpc"
)

// PastRequest is a selection, and what is needed of its runs.
type PastRequest struct {
	hpc.Selection
	Usage bool
	// Waiting says that jobs matter which were not yet eligible at the span's end.
	Waiting bool

	queue *Answer[hpc.Job] // if it has been listed already
}

// Past is the runs that a request selects.
type Past struct {
	hpc.Past
	Origin
	// Since, if set, is the time before which runs are missing.
	Since hpc.Time

	queue     []hpc.Job
	selection hpc.Selection
}

// Size is the most runs and bundles that there can be.
func (p *Past) Size() int { return len(p.Runs) + len(p.Bundles) + len(p.queue) }

var errNoHistory = errors.New(`there is no history, because the cluster has no accounting: have the scheduler keep ended jobs, or set "elasticsearch"`)

// Past returns runs that have ended. If the selection is Alive, its AllRuns has the
// jobs in the queue too.
func (c *Cluster) Past(ctx context.Context, request PastRequest) (Past, error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	if !request.Alive {
		return c.endedRuns(ctx, request)
	}
	// The queue comes first: a job that ends in between is then in both, not in neither.
	queue, err := c.wholeQueue(ctx)
	if err != nil {
		return Past{}, err
	}
	if request.queue = &queue; request.Bundling != nil {
		bundling := *request.Bundling
		bundling.Settled = settled(queue)
		request.Bundling = &bundling
	}
	past, err := c.endedRuns(ctx, request)
	if err != nil {
		return Past{}, err
	}
	past.Add(queue.Origin)
	past.queue, past.selection = queue.Records, request.Selection
	return past, nil
}

// settled returns a time before which no job in the queue has ended.
func settled(queue Answer[hpc.Job]) hpc.Time {
	moment := hpc.At(queue.Taken.Add(-settleTime))
	for i := range queue.Records {
		if end := queue.Records[i].End; end != 0 {
			moment = min(moment, end)
		}
	}
	return moment
}

// AllRuns returns a new list of Runs, and of what the queue adds to them.
func (p *Past) AllRuns() []*hpc.Job {
	all := append(make([]*hpc.Job, 0, len(p.Runs)+len(p.queue)), p.Runs...)
	added := all[len(all):cap(all)]
	for i := range p.queue {
		if p.selection.Takes(&p.queue[i]) {
			added[i] = &p.queue[i]
		}
	}
	find := searcher(p.queue)
	for _, run := range p.Runs {
		i, queued := find(run.Ref)
		if !queued || added[i] == nil || run.Submit < added[i].Submit {
			continue
		}
		if job := *added[i]; run.State != hpc.Resizing {
			added[i] = nil
		} else if run.End > job.Start {
			// The queue's record covers the time before the resizing too.
			job.Submit, job.Eligible, job.Start = run.End, run.End, run.End
			added[i] = &job
		}
	}
	return slices.DeleteFunc(all[:cap(all)], func(job *hpc.Job) bool { return job == nil })
}

// endedRuns picks the source: the index, unless only the scheduler has what is asked for.
func (c *Cluster) endedRuns(ctx context.Context, request PastRequest) (Past, error) {
	if c.stores.Index != nil && !request.Usage {
		return c.indexed(ctx, request.Selection)
	}
	s, err := c.known(ctx)
	if err != nil {
		return Past{}, err
	}
	var past Past
	switch site := s.Site(); {
	case !site.Accounting && c.stores.Index != nil:
		past, err = c.indexed(ctx, request.Selection)
		past.Notes = append(past.Notes, "the usage columns are null, because only accounting has them")
		return past, err
	case !site.Accounting:
		return Past{}, errNoHistory
	case site.Keeps > 0:
		past, err = c.kept(ctx, request, site.Keeps)
	case len(request.Numbers) > 0:
		past, err = c.runsOf(ctx, request)
	default:
		past, err = c.archived(ctx, s, request)
	}
	past.Notes = union(past.Notes, c.historyNotes(ctx, s, err == nil && past.Flaw == nil))
	return past, err
}

func (c *Cluster) indexed(ctx context.Context, selection hpc.Selection) (Past, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	origin := Origin{Taken: time.Now()}
	past, request, err := c.stores.Index.Select(ctx, selection)
	origin.Commands = []string{request}
	return Past{Past: past, Origin: origin}, err
}

func taken(jobs []hpc.Job, selection *hpc.Selection) []*hpc.Job {
	var runs []*hpc.Job
	for i := range jobs {
		if jobs[i].End != 0 && selection.Takes(&jobs[i]) {
			runs = append(runs, &jobs[i])
		}
	}
	return runs
}

// allEnded returns all the ended jobs that a scheduler still has.
func (c *Cluster) allEnded(ctx context.Context) (Answer[hpc.Job], error) {
	if c.site().EndedInQueue {
		queue, err := c.wholeQueue(ctx)
		queue.Records = queue.Records[firstEnded(queue.Records):]
		return queue, err
	}
	return snapshot(ctx, c, &c.ended, whole{}, func(s hpc.Scheduler, ctx context.Context) (hpc.Listing[hpc.Job], error) {
		return s.EndedJobs(ctx, hpc.Span{}, true)
	})
}

// kept answers from the ended jobs that a scheduler still has.
func (c *Cluster) kept(ctx context.Context, request PastRequest, keeps time.Duration) (Past, error) {
	ended, err := c.allEnded(ctx)
	past := Past{Past: hpc.Past{Runs: taken(ended.Records, &request.Selection)}, Origin: ended.Origin}
	since := hpc.At(ended.Taken.Add(-keeps))
	if len(ended.Records) > 0 {
		since = ended.Records[0].Seen - hpc.Time(keeps.Seconds())
	}
	if since > request.Span.From {
		past.Since = since
		past.Notes = append(past.Notes, "the scheduler forgets ended jobs, so nothing is known before "+since.UTC())
	}
	return past, err
}

// runsOf answers for a few jobs without reading all others.
func (c *Cluster) runsOf(ctx context.Context, request PastRequest) (Past, error) {
	all, err := c.remembered(ctx, request.Numbers)
	if err == nil && request.Usage {
		all, err = c.WithUsage(ctx, all, request.Takes)
	}
	runs := taken(all.Records, &request.Selection)
	numberRuns(runs, endsByJob(all.Records), c.lookback)
	return Past{Past: hpc.Past{Runs: runs}, Origin: all.Origin}, err
}
