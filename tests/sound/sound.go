// Package sound checks what must hold of a record, whatever text it was parsed from.
package sound

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"queuescope/pkg/hpc"
)

// Texts are valid UTF-8, without which a whole reply fails.
func Texts(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		require.True(t, utf8.ValidString(text), "%q", text)
	}
}

// Amounts are unknown, or not negative.
func Amounts(t *testing.T, amounts ...hpc.Number) {
	t.Helper()
	for i, amount := range amounts {
		require.GreaterOrEqual(t, amount.Or(hpc.Num(0)).Float(), 0.0, "amount %d", i)
	}
}

// Job has valid text, and no negative amount or time.
func Job(t *testing.T, j *hpc.Job) {
	t.Helper()
	Texts(t, j.ID, j.Name, j.User, j.Group, j.Account, j.QOS, j.Partition, j.State, j.NativeState, j.Reason, j.ReasonDetail, j.NodeList, j.GPUType)
	used := j.Used()
	Amounts(t, j.Nodes, j.CPUs, j.GPUs, j.Memory, j.Elapsed, j.TimeLimit, j.Wait(), used.CPUTime, used.MaxRSS, used.MaxVMem, used.PeakMemory)
	Times(t, j.Submit, j.Eligible, j.Start, j.End, j.ExpectedStart)
}

// Times are unknown, or fit a frame, which counts the nanoseconds since 1970.
func Times(t *testing.T, times ...hpc.Time) {
	t.Helper()
	for i, moment := range times {
		require.True(t, moment >= 0 && moment < 1<<63/1_000_000_000, "time %d is %d", i, moment)
	}
}

// Node has valid text, and pools that add up.
func Node(t *testing.T, n *hpc.Node) {
	t.Helper()
	Texts(t, n.Name, n.State, n.NativeState, n.Reason, n.Partition, n.Features, n.GPUType)
	Times(t, n.ReasonTime)
	Amounts(t, n.CPULoad, n.MemoryFree)
	for _, p := range []hpc.Pool{n.CPUs, n.GPUs, n.Memory} {
		if Amounts(t, p.Total, p.Allocated, p.Idle, p.Unavailable); p.Idle.Known() {
			require.InDelta(t, p.Total.Float(), p.Allocated.Float()+p.Idle.Float()+p.Unavailable.Float(), 1e-9*(1+p.Total.Float()))
		}
	}
}
