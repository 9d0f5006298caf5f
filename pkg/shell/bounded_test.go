package shell

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"queuescope/pkg/hpc"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestOutputIsBounded(t *testing.T) {
	run := func(size int64, volume hpc.Volume) error {
		return bounded(hpc.Command{Args: []string{"qstat"}, Volume: volume}, func(out hpc.Output) error {
			_, err := io.Copy(io.Discard, out)
			return err
		})(hpc.Output{Reader: io.LimitReader(endless{}, size)})
	}
	assert.NoError(t, run(256<<20, hpc.EveryNode))
	assert.ErrorContains(t, run(256<<20+1, hpc.EveryNode), "qstat printed more than 256 MiB")
	assert.NoError(t, run(4<<30, hpc.EveryJob))
	assert.ErrorContains(t, run(1<<62, hpc.EveryJob), "qstat printed more than 4096 MiB")
}
