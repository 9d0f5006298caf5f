package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"queuescope/pkg/hpc"
)

// accountingLag is how long a change in the queue may take to show in accounting.
const accountingLag = 30 * time.Second

// watch finds the jobs whose records may have changed after they were read.
// Requeueing a job that has ended rewrites its run, and cancelling a suspended
// job dates its end back to the suspension.
type watch struct {
	mu        sync.Mutex
	restarts  map[hpc.JobRef]uint16
	suspended map[hpc.JobRef]bool
	suspects  map[uint64]time.Time // when each was noticed
}

func (w *watch) look(queue []hpc.Job, anythingKept bool) []uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.suspects == nil || !anythingKept {
		w.suspects = map[uint64]time.Time{}
	}
	restarts, suspended := map[hpc.JobRef]uint16{}, map[hpc.JobRef]bool{}
	for i := range queue {
		job := &queue[i]
		if job.State == hpc.Suspended {
			suspended[job.Ref] = true
		}
		if job.Restarts > 0 {
			if restarts[job.Ref] = job.Restarts; anythingKept && w.restarts[job.Ref] != job.Restarts {
				w.suspects[job.Ref.Number] = time.Now()
			}
		}
	}
	for ref := range w.suspended {
		if !suspended[ref] {
			w.suspects[ref.Number] = time.Now()
		}
	}
	w.restarts, w.suspended = restarts, suspended
	suspects := slices.Sorted(maps.Keys(w.suspects))
	return suspects[:min(len(suspects), hpc.MaxNumbers)]
}

// clear lets go of the suspects that accounting had caught up with when it was asked.
func (w *watch) clear(numbers []uint64, asked time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, number := range numbers {
		if asked.Sub(w.suspects[number]) >= accountingLag {
			delete(w.suspects, number)
		}
	}
}

// review drops the slices that the queue shows to be outdated. If the queue or
// accounting cannot be asked, the next request reviews them.
func (c *Cluster) review(ctx context.Context, queue *Answer[hpc.Job]) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout/4) // history does not need the queue otherwise
	defer cancel()
	if queue == nil {
		listed, err := c.wholeQueue(ctx)
		if err != nil {
			return
		}
		queue = &listed
	}
	suspects := c.watch.look(queue.Records, !c.archive.isEmpty())
	if len(suspects) == 0 {
		return
	}
	truth, err := c.remembered(ctx, suspects)
	if err != nil || truth.Flaw != nil {
		return
	}
	c.archive.drop(func(s *slice) bool {
		return s.read.Before(truth.Taken) && slices.ContainsFunc(truth.Records, s.contradicts)
	})
	c.watch.clear(suspects, truth.Taken)
}

// contradicts reports whether the slice lacks a run that it should have, or has another record of it.
func (s *slice) contradicts(run hpc.Job) bool {
	if run.End == 0 || s.To == forever {
		return false
	}
	candidates := s.within(hpc.Span{From: min(run.Submit, run.End), To: run.End + 1})
	for i := range candidates {
		if kept := &candidates[i]; kept.Ref == run.Ref && kept.Submit == run.Submit {
			return kept.End != run.End || kept.State != run.State
		}
	}
	return s.Has(run.End)
}
