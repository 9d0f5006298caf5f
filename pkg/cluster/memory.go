package cluster

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"queuescope/pkg/hpc"
)

// The garbage that may pile up, in percent of what is in use. Go's own 100 would
// double a heap that is mostly snapshots.
const (
	usualGarbage = 25
	// The peak comes while a long queue is listed: requests pile up, and the listing
	// before is kept in case this one fails. Few queries run then, so collecting more
	// often costs little.
	listingGarbage = 5
)

var collector struct {
	sync.Mutex
	tuned    bool
	listings int
}

// TuneGC lets clusters steer the program's garbage collector, unless the variable GOGC does.
func TuneGC() {
	collector.tuned = os.Getenv("GOGC") == ""
	countListings(0)
}

func countListings(more int) {
	collector.Lock()
	defer collector.Unlock()
	switch collector.listings += more; {
	case !collector.tuned:
	case collector.listings > 0:
		debug.SetGCPercent(listingGarbage)
	default:
		debug.SetGCPercent(usualGarbage)
	}
}

// saveMemory is called before the queue is listed. What it returns is called once
// the new listing has taken the last one's place.
func saveMemory(last *result[hpc.Listing[hpc.Job]]) (done func()) {
	first := last == nil
	if !first && len(last.value.Records) <= hpc.LongList {
		return func() {}
	}
	countListings(1)
	relax := sync.OnceFunc(func() { countListings(-1) })
	// A listing that hangs must not go on slowing down the other clusters' queries.
	timer := time.AfterFunc(5*time.Second, relax)
	return func() {
		if !first {
			runtime.GC()
		}
		timer.Stop()
		relax()
	}
}
