package metrics_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/pkg/hpc"
	"queuescope/pkg/metrics"
	"queuescope/tests/fake"
)

func TestAnArrayHasGaugesForAllOfItsTasksOrNone(t *testing.T) {
	s := &fake.Scheduler{Info: slurm}
	for array, tasks := range map[int]int{1: 20_000, 2: 20_001} {
		for task := range tasks {
			s.Queued = append(s.Queued, fake.Job(fmt.Sprintf("%d_%d", array, task), hpc.Job{Traits: &hpc.Traits{State: hpc.Pending}}))
		}
	}
	refs := []hpc.JobRef{{Number: 1}, {Number: 2}, {Number: 2, Kind: hpc.ArrayTask, Index: 7}}
	jobs, err := metrics.Track(t.Context(), s.Cluster(t, "alpha"), refs, map[string]metrics.Job{"2_30000": {ID: "2_30000"}})
	require.NoError(t, err)
	others := map[string]bool{} // whether each has gauges
	for _, job := range jobs {
		if job.ID[0] != '1' {
			others[job.ID] = len(job.Values) > 0
		}
	}
	assert.Equal(t, map[string]bool{"2": false, "2_7": true}, others)
	assert.Len(t, jobs, 20_000+len(others))
}
