package cluster

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"queuescope/pkg/hpc"
)

const ownJobsNote = "this account may see only its own jobs, so totals leave out other users': ask the site to make it an operator"

// Jobs returns the jobs that have not ended, in the order of their ids.
func (c *Cluster) Jobs(ctx context.Context) (Answer[hpc.Job], error) {
	answer, err := c.wholeQueue(ctx)
	jobs := answer.Records
	answer.Records = jobs[:sort.Search(len(jobs), func(i int) bool { return jobs[i].Ended() })]
	return answer, err
}

// wholeQueue also has the jobs that have only just ended, after all others.
func (c *Cluster) wholeQueue(ctx context.Context) (Answer[hpc.Job], error) {
	answer, err := snapshot(ctx, c, &c.queue, whole{}, func(s hpc.Scheduler, ctx context.Context) (hpc.Listing[hpc.Job], error) {
		listing, err := s.Queue(ctx)
		arrange(listing.Records)
		// A rank among one's own jobs would pass for a place in the queue.
		if !s.Site().OwnJobsOnly {
			rank(listing.Records)
		}
		return listing, err
	})
	answer.Notes = c.visibilityNotes()
	return answer, err
}

func (c *Cluster) visibilityNotes() []string {
	if detected := c.scheduler.last(whole{}); detected != nil && detected.value.Site().OwnJobsOnly {
		return []string{ownJobsNote}
	}
	return nil
}

// arrange moves ended jobs to the end, and sorts the others by id.
func arrange(jobs []hpc.Job) {
	var ended []hpc.Job
	active := jobs[:0]
	for i := range jobs {
		if jobs[i].Ended() {
			ended = append(ended, jobs[i])
		} else {
			active = append(active, jobs[i])
		}
	}
	copy(jobs[len(active):], ended)
	sortByID(active)
}

func sortByID(jobs []hpc.Job) {
	sort.Slice(jobs, func(a, b int) bool { return jobs[a].Ref.Compare(jobs[b].Ref) < 0 })
}

// rank numbers each partition's eligible jobs by priority, and then by id. A job
// that waits in several partitions gets its best place.
func rank(jobs []hpc.Job) {
	var line []*hpc.Job
	for i := range jobs {
		if jobs[i].InLine() {
			line = append(line, &jobs[i])
		}
	}
	priority := func(j *hpc.Job) float64 { return j.Priority.Or(hpc.Num(0)).Float() }
	slices.SortFunc(line, func(a, b *hpc.Job) int {
		return cmp.Or(cmp.Compare(priority(b), priority(a)), a.Ref.Compare(b.Ref))
	})
	ahead := map[string]float64{}
	for _, job := range line {
		for partition := range hpc.Names(job.Partition) {
			ahead[partition]++
			if place := ahead[partition]; !job.QueuePosition.Known() || place < job.QueuePosition.Float() {
				job.QueuePosition = hpc.Num(place)
			}
		}
	}
}
