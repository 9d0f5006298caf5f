package shell

import (
	"context"
	"fmt"
	"io"

	"queuescope/pkg/hpc"
)

const (
	// maxOutput leaves more than 10 kB for each of 20,000 nodes.
	maxOutput = 256 << 20
	// maxJobsOutput allows for PBS, which prints each job's variables: a million jobs take gigabytes.
	maxJobsOutput = 4 << 30
)

// Bounded is an hpc.Runner that stops a command once it has printed too much.
type Bounded struct{ hpc.Runner }

// Run implements hpc.Runner.
func (b Bounded) Run(ctx context.Context, command hpc.Command, parse func(hpc.Output) error) error {
	most := int64(maxOutput)
	if command.Volume == hpc.EveryJob {
		most = maxJobsOutput
	}
	return b.Runner.Run(ctx, command, func(out hpc.Output) error {
		limited := &io.LimitedReader{R: out.Reader, N: most + 1}
		out.Reader = limited
		err := parse(out)
		if limited.N == 0 {
			return fmt.Errorf("%s printed more than %d MiB, which is the limit: check that it is the scheduler's own and not a wrapper", command.Args[0], most>>20)
		}
		return err
	})
}
