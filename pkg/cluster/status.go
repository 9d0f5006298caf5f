package cluster

import (
	"cmp"
	"context"
	"time"

	"queuescope/pkg/hpc"
)

// Status is the state of a cluster's scheduler.
type Status struct {
	Err error // why it cannot be asked
	hpc.Site
	hpc.Stats
}

// Status returns one record, which is never stale: a scheduler that cannot be
// asked is what the record tells of. It fails only if the caller has left.
func (c *Cluster) Status(ctx context.Context) (Answer[Status], error) {
	stats, err := snapshot(ctx, c, &c.stats, whole{}, hpc.Scheduler.Stats)
	if ctx.Err() != nil {
		return Answer[Status]{}, ctx.Err()
	}
	status, origin := Status{Err: cmp.Or(err, stats.Flaw)}, Origin{Taken: time.Now()}
	if detected := c.scheduler.last(whole{}); detected != nil {
		status.Site = detected.value.Site()
	}
	if status.Err == nil {
		status.Stats, origin = stats.Records[0], stats.Origin
	}
	return Answer[Status]{[]Status{status}, origin}, nil
}

// Checkup is the result of asking a cluster for all that a panel would.
type Checkup struct {
	Err error
	hpc.Site
	Jobs, Nodes, Partitions int
	Warnings                []string
}

// Check tells whether the cluster answers, from snapshots where they are fresh.
func (c *Cluster) Check(ctx context.Context) Checkup {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	site, err := c.Site(ctx)
	if err != nil {
		return Checkup{Err: err}
	}
	jobs, errJobs := c.Jobs(ctx)
	if err := cmp.Or(errJobs, jobs.Flaw); err != nil {
		return Checkup{Err: err}
	}
	nodes, errNodes := c.Nodes(ctx)
	partitions, errPartitions := c.Partitions(ctx, false)
	if err := cmp.Or(errNodes, errPartitions, partitions.Flaw); err != nil {
		return Checkup{Err: err}
	}
	checkup := Checkup{
		Site: site, Warnings: jobs.Notes,
		Jobs: len(jobs.Records), Nodes: len(nodes.Records), Partitions: len(partitions.Records),
	}
	if !site.Accounting {
		checkup.Warnings = append(checkup.Warnings, noAccountingNote)
	}
	return checkup
}
