package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"queuescope/pkg/hpc"
)

// Lookup asks for jobs by id, ended or not.
type Lookup struct {
	Refs []hpc.JobRef
	// From and To are a span to search besides the last lookbackDays.
	From, To time.Time
	// Positions says that QueuePosition is needed, which takes the whole queue.
	Positions bool
}

// Find returns the jobs that the ids select, in the order of their ids. The
// queue's word on a job beats accounting's, which can lag.
func (c *Cluster) Find(ctx context.Context, lookup Lookup) (Answer[hpc.Job], error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	wanted := map[hpc.JobRef]bool{}
	for _, ref := range lookup.Refs {
		wanted[ref] = true
	}
	answer, err := c.queued(ctx, lookup)
	if err != nil {
		return answer, err
	}

	found := map[hpc.JobRef]*hpc.Job{}
	open := maps.Clone(wanted)
	for i := range answer.Records {
		if job := &answer.Records[i]; job.IsAmong(wanted) {
			found[job.Ref] = job
			// An array's own id stays open: the queue forgets its tasks one by one.
			delete(open, job.Ref)
			if job.RawID != job.Ref.Number {
				delete(open, hpc.JobRef{Number: job.RawID})
			}
		}
	}
	if len(open) > 0 {
		past, err := c.remembered(ctx, Numbers(slices.Collect(maps.Keys(open))))
		if err != nil {
			if len(found) == 0 {
				return Answer[hpc.Job]{}, err
			}
			past.Origin = Origin{Taken: answer.Taken, Flaw: fmt.Errorf("jobs that have ended may be missing: %w", err)}
		}
		answer.Add(past.Origin)
		for ref, job := range c.latestRuns(past.Records, wanted, lookup) {
			found[ref] = cmp.Or(found[ref], job)
		}
	}

	answer.Records = make([]hpc.Job, 0, len(found))
	for _, ref := range slices.SortedFunc(maps.Keys(found), hpc.JobRef.Compare) {
		answer.Records = append(answer.Records, *found[ref])
	}
	return answer, nil
}

// Numbers returns the distinct job numbers of refs, in order.
func Numbers(refs []hpc.JobRef) []uint64 {
	all := make([]uint64, len(refs))
	for i, ref := range refs {
		all[i] = ref.Number
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// queued returns at least the queue's records of the jobs. One job number costs
// the scheduler next to nothing; two cost what the whole queue does.
func (c *Cluster) queued(ctx context.Context, lookup Lookup) (Answer[hpc.Job], error) {
	all := Numbers(lookup.Refs)
	finder, err := c.finder(ctx)
	if err != nil {
		return Answer[hpc.Job]{}, err
	}
	if finder == nil || len(all) != 1 || c.queue.has(whole{}) {
		return c.wholeQueue(ctx)
	}
	answer, err := snapshot(ctx, c, &c.queuedJob, all[0], func(_ hpc.Scheduler, ctx context.Context) (hpc.Listing[hpc.Job], error) {
		return finder.QueuedJob(ctx, all[0])
	})
	answer.Notes = c.queueNotes()
	if lookup.Positions && answer.Flaw == nil && slices.ContainsFunc(answer.Records, func(j hpc.Job) bool { return j.InLine() }) {
		return c.wholeQueue(ctx)
	}
	return answer, err
}

func (c *Cluster) remembered(ctx context.Context, numbers []uint64) (Answer[hpc.Job], error) {
	site, err := c.Site(ctx)
	if err == nil && !site.Accounting && c.stores.Index != nil {
		past, err := c.indexed(ctx, hpc.Selection{Span: hpc.Span{From: 1, To: forever}, Numbers: numbers})
		answer := Answer[hpc.Job]{Origin: past.Origin}
		for _, run := range past.Runs {
			answer.Records = append(answer.Records, *run)
		}
		return answer, err
	}
	if err == nil && !site.Accounting {
		return Answer[hpc.Job]{Origin: Origin{Taken: time.Now(), Notes: []string{noAccountingNote}}}, nil
	}
	finder, err := c.finder(ctx)
	if err != nil {
		return Answer[hpc.Job]{}, err
	}
	if finder == nil {
		return c.allEnded(ctx)
	}
	return snapshot(ctx, c, &c.accounted, fmt.Sprint(numbers), func(_ hpc.Scheduler, ctx context.Context) (hpc.Listing[hpc.Job], error) {
		return finder.AccountedJobs(ctx, numbers)
	})
}

// finder is nil if the scheduler is not one.
func (c *Cluster) finder(ctx context.Context) (hpc.Finder, error) {
	s, err := c.known(ctx)
	finder, _ := s.(hpc.Finder)
	return finder, err
}

const noAccountingNote = "the cluster has no accounting, so a job is forgotten soon after it ends"

// latestRuns picks the last record of each wanted job. Ids wrap around, so those
// from outside the spans that were asked for belong to other jobs.
func (c *Cluster) latestRuns(records []hpc.Job, wanted map[hpc.JobRef]bool, lookup Lookup) map[hpc.JobRef]*hpc.Job {
	latest := map[hpc.JobRef]*hpc.Job{}
	for i := range records {
		job := &records[i]
		last := max(job.Submit, job.Start, job.End)
		recent := last >= job.Seen-hpc.Time(c.lookback.Seconds())
		inRange := last >= hpc.At(lookup.From) && job.Submit <= hpc.At(lookup.To)
		if !job.IsAmong(wanted) || (!recent && !inRange) {
			continue
		}
		other := latest[job.Ref]
		if other == nil || cmp.Or(cmp.Compare(job.Submit, other.Submit), cmp.Compare(job.Start, other.Start)) >= 0 {
			latest[job.Ref] = job
		}
	}
	return latest
}
