package hpc

import "math"

// Epoch returns the moment so many seconds after 1970. It is unknown unless it fits
// a frame, whose nanoseconds run out in 2262: users can ask for a start in any year.
func Epoch(seconds Number) Time {
	if s := seconds.Float(); s > 0 && s < math.MaxInt64/1_000_000_000 {
		return Time(s)
	}
	return 0
}
