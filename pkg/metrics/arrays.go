package metrics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
)

// maxTasks is twice PBS's default for the largest array, and twenty times Slurm's.
const maxTasks = 20_000

// arrays holds a stand-in for each array that has too many tasks for gauges, by its number.
// None of its tasks gets any, since a sum over some of them would pass for the array's.
type arrays map[uint64]Job

func oversized(jobs []hpc.Job) arrays {
	found, tasks := arrays{}, map[uint64]int{}
	for i := range jobs {
		job := &jobs[i]
		if tasks[job.Ref.Number]++; tasks[job.Ref.Number] == maxTasks+1 {
			id := strconv.FormatUint(job.Ref.Number, 10)
			found[job.Ref.Number] = Job{ID: id, RawID: job.Ref.Number, User: valid(job.User), Refusal: fmt.Sprintf(
				"the array %s has more than %d tasks, so it gets no gauges: track the tasks that matter by their own ids", id, maxTasks)}
		}
	}
	return found
}

// hide reports whether the job with these ids is tracked only as a task of one of the arrays.
func (a arrays) hide(ids [3]hpc.JobRef, wanted map[hpc.JobRef]bool) bool {
	own, array, raw := ids[0], ids[1], ids[2]
	_, tooLarge := a[array.Number]
	return tooLarge && !wanted[own] && (raw == array || !wanted[raw])
}

// Refusals tells of the tracked jobs that get no gauges. A scrape has no place for that.
func (t *Target) Refusals(ctx context.Context) (refusals []string) {
	if len(t.Tracked) == 0 {
		return nil
	}
	found, _ := t.Cluster.Find(ctx, cluster.Lookup{Refs: t.Tracked}) // a cluster that fails has worse to tell
	large := oversized(found.Records)
	for _, number := range slices.Sorted(maps.Keys(large)) {
		refusals = append(refusals, large[number].Refusal)
	}
	return refusals
}
