package slurm

import (
	"context"

	"queuescope/pkg/hpc"
)

// Partitions implements hpc.Scheduler.
func (s *Scheduler) Partitions(ctx context.Context) (hpc.Listing[hpc.Partition], error) {
	return list(ctx, s.runner, command("scontrol", "--all", "--oneliner", "show", "partition"), parsePartitions)
}

func parsePartitions(out hpc.Output) ([]hpc.Partition, error) {
	var partitions []hpc.Partition
	err := eachLine(out, func(line string) error {
		if values := keyValues(line); values["PartitionName"] != "" {
			partitions = append(partitions, hpc.Partition{
				Name:      values["PartitionName"],
				State:     values["State"],
				TimeLimit: parseDuration(values["MaxTime"]),
			})
		}
		return nil
	})
	return partitions, err
}
