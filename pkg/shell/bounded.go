package shell

import (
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

// bounded stops parse, and the command with it, once that has printed too much.
func bounded(command hpc.Command, parse func(hpc.Output) error) func(hpc.Output) error {
	most := int64(maxOutput)
	if command.Volume == hpc.EveryJob {
		most = maxJobsOutput
	}
	return func(out hpc.Output) error {
		limited := &io.LimitedReader{R: out.Reader, N: most + 1}
		out.Reader = limited
		err := parse(out)
		if limited.N == 0 {
			return fmt.Errorf("%s printed more than %d MiB, which is the limit: check that it is the scheduler's own and not a wrapper", command.Args[0], most>>20)
		}
		return err
	}
}
