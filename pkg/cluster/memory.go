package cluster

import (
	"os"
	"runtime/debug"
)

// TuneGC suits the program's garbage collector to a heap that is mostly snapshots.
// By default it would let garbage grow to their size. The variable GOGC still decides.
func TuneGC() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}
