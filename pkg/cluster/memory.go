package cluster

import (
	"os"
	"runtime"
	"runtime/debug"

	"queuescope/pkg/hpc"
)

// TuneGC suits the program's garbage collector to a heap that is mostly snapshots.
// By default it would let garbage grow to their size. The variable GOGC still decides.
func TuneGC() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

// collectSoon lets queries have a long listing's memory. The collector would otherwise
// take the two listings that it last saw for the heap's size, and let it grow beyond that.
func collectSoon(old hpc.Listing[hpc.Job]) {
	if len(old.Records) > hpc.LongList {
		go runtime.GC()
	}
}
