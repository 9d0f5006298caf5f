// Package heap keeps the program's memory near to what its snapshots take. Left to
// itself, Go lets garbage pile up until it has doubled that.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// budget holds two listings of 100,000 jobs: the one that is being read, and the one
// that stands in if that fails. Well below it, garbage is collected at Go's own pace.
const budget = 72 << 20

// Govern keeps Go's soft memory limit a little above what is in use, unless the variable
// GOGC or GOMEMLIMIT steers the garbage collector.
func Govern() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		adjust(struct{}{})
	}
}

// adjust runs again after each collection, since that finds its decoy unreachable.
func adjust(struct{}) {
	live, overhead := measure()
	// A heap far beyond the budget takes long to scan, so it gets more room.
	garbage := max(live/10, (live-budget)/3)
	debug.SetMemoryLimit(max(budget, overhead+live+garbage))

	decoy := new(*int) // with a pointer in it, it is not packed together with others
	runtime.AddCleanup(decoy, adjust, struct{}{})
}

// measure returns what the last collection kept, and what the runtime needs besides, such as stacks.
func measure() (live, overhead int64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return bytes(0), bytes(1) - bytes(2) - bytes(3) - bytes(4)
}
