package heap_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"queuescope/pkg/heap"
)

const mib = 1 << 20

func limit() int64 { return debug.SetMemoryLimit(-1) }

func awaitLimit(t *testing.T, least, most int64) {
	t.Helper()
	require.Eventually(t, func() bool {
		runtime.GC()
		return least <= limit() && limit() <= most
	}, time.Minute, 10*time.Millisecond)
}

// There is one test, since governing cannot be undone.
func TestTheLimitFollowsWhatIsInUse(t *testing.T) {
	before := limit()
	for _, env := range [][2]string{{"50", ""}, {"", "1GiB"}} {
		t.Setenv("GOGC", env[0])
		t.Setenv("GOMEMLIMIT", env[1])
		heap.Govern()
		require.Equal(t, before, limit(), "the operator's choice stands")
	}

	t.Setenv("GOMEMLIMIT", "")
	heap.Govern()
	require.EqualValues(t, 72*mib, limit())

	snapshot := make([]byte, 300*mib)
	awaitLimit(t, 360*mib, 420*mib)
	runtime.KeepAlive(snapshot)
	awaitLimit(t, 72*mib, 72*mib)
}
