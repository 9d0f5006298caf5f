package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"sync"
	"time"

	"queuescope/pkg/hpc"
)

const (
	// sliceFor makes up for changes that nothing announces, such as records that
	// arrive after slurmdbd was down.
	sliceFor = 6 * time.Hour

	firstWidth        = day
	narrowest, widest = 3600, 32 * day
	runsPerSlice      = 100_000
	fastestGrowth     = 8
)

// slice is all the runs that ended within a span, in that order. Only used changes.
type slice struct {
	hpc.Span // the newest reaches forever
	runs     []hpc.Job
	usage    bool
	command  string

	asked, read, used time.Time
}

func (s *slice) within(span hpc.Span) []hpc.Job {
	at := func(t hpc.Time) int { return sort.Search(len(s.runs), func(i int) bool { return s.runs[i].End >= t }) }
	return s.runs[at(span.From):at(span.To)]
}

// part returns what lies within span, holding on to no other run.
func (s *slice) part(span hpc.Span) *slice {
	part := *s
	part.Span, part.runs = span, slices.Clone(s.within(span))
	return &part
}

// archive keeps what was read from accounting. One slice is read at a time.
type archive struct {
	*policy
	fresh time.Duration // of the newest slice
	limit int           // of runs

	mu      sync.Mutex
	slices  []*slice      // no two overlap
	reading chan struct{} // closed when the read that is under way has ended
	width   hpc.Time      // of the next slice
	widest  hpc.Time      // that accounting is known to allow
	err     error         // of the last read
	errAt   time.Time
	idle    *time.Timer
}

func (a *archive) init(p *policy, fresh time.Duration) {
	a.policy, a.fresh, a.limit, a.width, a.widest = p, fresh, hpc.MaxRuns, firstWidth, widest
}

func (a *archive) forgetFailures() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.err = nil
}

// sliceBefore returns the slice that reaches up to the end of gap. With an error
// it may return the newest slice although that is stale. Whatever was read after
// began is fresh enough.
func (a *archive) sliceBefore(ctx context.Context, s hpc.Scheduler, gap hpc.Span, usage bool, began time.Time) (*slice, error) {
	for {
		a.mu.Lock()
		var stale *slice
		for _, kept := range a.slices {
			switch {
			case usage && !kept.usage:
			case kept.Has(gap.To-1) && a.isFresh(kept, began):
				kept.used = time.Now()
				a.mu.Unlock()
				return kept, nil
			case kept.To == forever && gap.To == forever && time.Since(kept.asked) <= staleFor:
				stale = kept
			case kept.To < gap.To && a.isFresh(kept, began):
				gap.From = max(gap.From, kept.To)
			}
		}
		if err := a.err; err != nil && (a.errAt.After(began) || time.Since(a.errAt) < a.failures) {
			a.mu.Unlock()
			return stale, err
		}
		if a.reading == nil {
			a.reading = make(chan struct{})
			go a.read(s, gap, a.width, usage)
		}
		reading := a.reading
		a.mu.Unlock()

		select {
		case <-reading:
		case <-ctx.Done():
			return stale, context.Cause(ctx)
		}
	}
}

func (a *archive) isFresh(s *slice, began time.Time) bool {
	if s.To == forever {
		return !s.read.Before(began) || time.Since(s.read) < a.fresh
	}
	return time.Since(s.read) < sliceFor
}

// read reads the end of gap. It runs on when the request that needs it has given up.
func (a *archive) read(s hpc.Scheduler, gap hpc.Span, width hpc.Time, usage bool) {
	asked := time.Now()
	settled := hpc.At(asked.Add(-settleTime))
	span := gap
	if span.To == forever {
		span = hpc.Span{From: min(gap.From, settled), To: hpc.At(asked.Add(settleTime))} // the cluster's clock may be ahead
	}
	span.From = max(span.From, span.To-width)
	listing, err := guarded(a.policy, func(ctx context.Context) (hpc.Listing[hpc.Job], error) { return s.EndedJobs(ctx, span, usage) })
	runs := byEnd(listing.Records)

	a.mu.Lock()
	defer a.mu.Unlock()
	close(a.reading)
	a.reading, a.err, a.errAt = nil, err, time.Now()
	if a.adapt(span.To-span.From, len(runs), time.Since(asked), err); err != nil {
		return
	}
	read := &slice{Span: hpc.Span{From: span.From, To: gap.To}, runs: runs, usage: usage, command: listing.Command, asked: asked, read: time.Now(), used: time.Now()}
	if gap.To != forever {
		read.runs = read.within(read.Span) // sacct includes the far edge
		a.keep(read)
		return
	}
	if span.From < settled {
		a.keep(read.part(hpc.Span{From: span.From, To: settled}))
	}
	a.keep(read.part(hpc.Span{From: max(span.From, settled), To: forever}))
}

// byEnd returns a sorted copy. Jobs are too large to be swapped about.
func byEnd(jobs []hpc.Job) []hpc.Job {
	order := make([]*hpc.Job, len(jobs))
	for i := range jobs {
		order[i] = &jobs[i]
	}
	slices.SortFunc(order, func(a, b *hpc.Job) int { return cmp.Compare(a.End, b.End) })
	sorted := make([]hpc.Job, len(jobs))
	for i, job := range order {
		sorted[i] = *job
	}
	return sorted
}

// adapt sizes the next slice by the last. Each call has a cost of its own, so
// slices are as wide as they can be without coming near the timeout.
func (a *archive) adapt(width hpc.Time, runs int, took time.Duration, err error) {
	room := min(float64(runsPerSlice)/float64(runs), a.timeout.Seconds()/4/took.Seconds(), fastestGrowth)
	switch {
	case errors.Is(err, hpc.ErrSpanTooLong) && width/2 >= narrowest:
		a.widest, a.width, a.err = width/2, width/2, nil
	case room < 1 || (err == nil && width == a.width):
		// The newest slice must have room for all that is not settled.
		a.width = min(max(hpc.Time(float64(width)*room), hpc.Time(4*settleTime.Seconds())), a.widest)
	}
}

// keep adds a slice in place of what it overlaps, and drops the least used if there are too many runs.
func (a *archive) keep(added *slice) {
	kept, runs := []*slice{added}, 0
	for _, s := range a.slices {
		switch {
		case time.Since(s.read) >= sliceFor:
		case s.To <= added.From || added.To <= s.From:
			kept = append(kept, s)
		case s.To != forever:
			for _, rest := range []hpc.Span{{From: s.From, To: added.From}, {From: added.To, To: s.To}} {
				if rest.From < rest.To {
					kept = append(kept, s.part(rest))
				}
			}
		}
	}
	slices.SortStableFunc(kept, func(x, y *slice) int { return y.used.Compare(x.used) })
	a.slices = slices.DeleteFunc(kept, func(s *slice) bool {
		runs += len(s.runs)
		return runs > a.limit && s != added
	})

	if a.idle != nil {
		a.idle.Stop()
	}
	if a.ctx.Err() == nil {
		a.idle = time.AfterFunc(sliceFor, func() { a.drop(func(*slice) bool { return true }) })
	}
}

func (a *archive) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.slices = nil; a.idle != nil {
		a.idle.Stop()
	}
}

// drop forgets the slices for which outdated is true.
func (a *archive) drop(outdated func(*slice) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.slices = slices.DeleteFunc(a.slices, outdated)
}

func (a *archive) isEmpty() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.slices) == 0
}
