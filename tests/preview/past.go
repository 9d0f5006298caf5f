package preview

import (
	"math"
	"math/rand/v2"
	"time"

	"queuescope/tests/lab"
)

// lanes each run one job after another. Together they fit the lab's nodes, so that no graph passes 100%.
var lanes = []struct {
	user, partition string
	cpus, gpus      int
}{
	{"alice", "long", 4, 0}, {"alice", "long", 4, 0}, {"bob", "long", 2, 0},
	{"bob", "short", 2, 0}, {"bob", "short", 2, 0}, {"bob", "short", 1, 0}, {"alice", "short", 1, 0},
	{"alice", "gpu", 8, 2}, {"alice", "gpu", 4, 1}, {"bob", "gpu", 4, 1}, {"bob", "gpu", 6, 1}, {"bob", "gpu", 6, 1},
}

// busyPast makes up five weeks of jobs, with a rush each afternoon. The lab's own past is seconds long.
func busyPast(now time.Time) (jobs []lab.PastJob) {
	random := rand.New(rand.NewPCG(1, 1))
	minutes := func(most float64) int64 { return int64(60 * most * random.Float64()) }
	for _, lane := range lanes {
		for end := now.Unix() - 60; end > now.AddDate(0, 0, -35).Unix(); {
			rush := (1 - math.Cos(2*math.Pi*float64(end-3*3600)/86400)) / 2
			job := lab.PastJob{
				ID: 100_000 + len(jobs), User: lane.user, Partition: lane.partition, CPUs: lane.cpus, GPUs: lane.gpus,
				Failed: random.IntN(12) == 0, Start: end - 600 - minutes(240), End: end,
			}
			job.Submit = job.Start - minutes(20+300*rush)
			jobs, end = append(jobs, job), job.Start-minutes(5+100*(1-rush))
		}
	}
	return jobs
}
