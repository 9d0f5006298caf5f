package cluster

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"queuescope/pkg/hpc"
)

// Partitions returns the partitions with the capacity of their nodes. Their jobs
// are counted only if countJobs is set, since that takes the whole queue.
func (c *Cluster) Partitions(ctx context.Context, countJobs bool) (Answer[hpc.Partition], error) {
	var (
		answer Answer[hpc.Partition]
		nodes  Answer[hpc.Node]
		jobs   Answer[hpc.Job]
		group  errgroup.Group
	)
	group.Go(func() (err error) {
		answer, err = snapshot(ctx, c, &c.partitions, whole{}, hpc.Scheduler.Partitions)
		return err
	})
	group.Go(func() (err error) {
		nodes, err = c.Nodes(ctx)
		return err
	})
	if countJobs {
		group.Go(func() (err error) {
			jobs, err = c.Jobs(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Answer[hpc.Partition]{}, err
	}

	answer.Records = slices.Clone(answer.Records)
	byName := map[string]*hpc.Partition{}
	for i := range answer.Records {
		byName[answer.Records[i].Name] = &answer.Records[i]
	}
	answer.Add(nodes.Origin)
	addNodes(byName, nodes.Records)
	if countJobs {
		answer.Add(jobs.Origin)
		addJobs(byName, jobs.Records)
	}
	return answer, nil
}

func addNodes(partitions map[string]*hpc.Partition, nodes []hpc.Node) {
	for _, p := range partitions {
		p.NodesTotal, p.NodesUnavailable, p.Capacity = hpc.Num(0), hpc.Num(0), hpc.NoCapacity()
	}
	for i := range nodes {
		for name := range hpc.Names(nodes[i].Partition) {
			if p := partitions[name]; p != nil {
				if p.NodesTotal == hpc.Num(0) {
					p.Capacity = hpc.Capacity{} // what none of its nodes tells is unknown
				}
				p.NodesTotal = p.NodesTotal.Plus(hpc.Num(1))
				p.NodesUnavailable = p.NodesUnavailable.Plus(hpc.Flag(!nodes[i].Available))
				p.Capacity = p.Plus(nodes[i].Capacity)
			}
		}
	}
}

func addJobs(partitions map[string]*hpc.Partition, jobs []hpc.Job) {
	for _, p := range partitions {
		p.JobsRunning, p.JobsPending = hpc.Num(0), hpc.Num(0)
	}
	for i := range jobs {
		for name := range hpc.Names(jobs[i].Partition) {
			if p := partitions[name]; p != nil {
				p.JobsRunning = p.JobsRunning.Plus(hpc.Flag(jobs[i].State == hpc.Running))
				p.JobsPending = p.JobsPending.Plus(hpc.Flag(jobs[i].State == hpc.Pending))
			}
		}
	}
}
