package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"queuescope/pkg/hpc"
)

// runEnds has, for each job, when its runs were submitted and when they ended.
type runEnds map[hpc.JobRef][]hpc.Span

func (e runEnds) add(run *hpc.Job) {
	if life := (hpc.Span{From: run.Submit, To: run.End}); run.End != 0 && !slices.Contains(e[run.Ref], life) {
		e[run.Ref] = append(e[run.Ref], life)
	}
}

func endsByJob(runs []hpc.Job) runEnds {
	ends := runEnds{}
	for i := range runs {
		ends.add(&runs[i])
	}
	return ends
}

// numberRuns replaces each run that is not a job's first with a copy that has its
// number. A gap of more than lookback means that the id has wrapped around.
func numberRuns(runs []*hpc.Job, ends runEnds, lookback time.Duration) {
	for i, run := range runs {
		number := uint16(1)
		for _, earlier := range ends[run.Ref] {
			if earlier.From < run.Submit && run.Submit-earlier.To <= max(hpc.Time(lookback.Seconds()), day) {
				number++
			}
		}
		if number != run.Run {
			numbered := *run
			numbered.Run, runs[i] = number, &numbered
		}
	}
}

// forerunners remembers what accounting has said of jobs' earlier runs.
type forerunners struct {
	mu    sync.Mutex
	asked map[uint64]hpc.Time // for each job number, when
	ends  runEnds
}

// numberArchived numbers runs, which are all those that ended from since on. Slurm
// dates a run's submission from the end of the one before, so only a job that was
// submitted before since can have runs that are not among them.
func (c *Cluster) numberArchived(ctx context.Context, past *Past, since hpc.Time) error {
	const slack = 60
	f := &c.forerunners
	f.mu.Lock()
	if f.asked == nil || len(f.ends) > hpc.MaxRuns/10 {
		f.asked, f.ends = map[uint64]hpc.Time{}, runEnds{}
	}
	asked, known := f.asked, f.ends
	open := map[uint64]bool{}
	for _, run := range past.Runs {
		if run.Submit < since+slack && asked[run.Ref.Number] < run.Submit {
			open[run.Ref.Number] = true
		}
	}
	f.mu.Unlock()

	for numbers := range slices.Chunk(slices.Sorted(maps.Keys(open)), hpc.MaxNumbers) {
		all, err := c.remembered(ctx, numbers)
		if err != nil {
			return err
		}
		f.mu.Lock()
		for i := range all.Records {
			known.add(&all.Records[i])
		}
		for _, number := range numbers {
			asked[number] = hpc.At(all.Taken) + slack
		}
		f.mu.Unlock()
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	ends := make(runEnds, len(past.Runs))
	for _, run := range past.Runs {
		if ends[run.Ref] == nil {
			ends[run.Ref] = slices.Clone(known[run.Ref])
		}
		ends.add(run)
	}
	numberRuns(past.Runs, ends, c.lookback)
	return nil
}
