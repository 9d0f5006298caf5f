package fleet

import (
	"context"
	"errors"

	"queuescope/pkg/hpc"
	"queuescope/pkg/settings"
	"queuescope/pkg/slurm"
)

// schedulers are tried in this order on a cluster whose scheduler is "auto".
var schedulers = []struct {
	name   string
	detect hpc.Detector
}{
	{"slurm", slurm.Detect},
}

func detect(ctx context.Context, runner hpc.Runner, config settings.Cluster) (hpc.Scheduler, error) {
	var missing []error
	for _, candidate := range schedulers {
		if config.Scheduler != settings.Auto && config.Scheduler != candidate.name {
			continue
		}
		scheduler, err := candidate.detect(ctx, runner, config.Login.User)
		if !errors.Is(err, hpc.ErrNotFound) {
			return scheduler, err
		}
		missing = append(missing, err)
	}
	return nil, errors.Join(missing...)
}
