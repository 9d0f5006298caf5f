package shell_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"queuescope/pkg/hpc"
	"queuescope/pkg/shell"
)

// printer is a runner whose commands print so many bytes.
type printer int64

func (printer) Read(p []byte) (int, error) { return len(p), nil }

func (p printer) Run(_ context.Context, _ hpc.Command, parse func(hpc.Output) error) error {
	return parse(hpc.Output{Reader: io.LimitReader(p, int64(p))})
}

func TestOutputIsBounded(t *testing.T) {
	run := func(size printer, volume hpc.Volume) error {
		return shell.Bounded{Runner: size}.Run(t.Context(), hpc.Command{Args: []string{"qstat"}, Volume: volume}, func(out hpc.Output) error {
			_, err := io.Copy(io.Discard, out)
			return err
		})
	}
	assert.NoError(t, run(256<<20, hpc.EveryNode))
	assert.ErrorContains(t, run(256<<20+1, hpc.EveryNode), "qstat printed more than 256 MiB")
	assert.NoError(t, run(4<<30, hpc.EveryJob))
	assert.ErrorContains(t, run(1<<62, hpc.EveryJob), "qstat printed more than 4096 MiB")
}
