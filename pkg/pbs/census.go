package pbs

import (
	"strings"

	"queuescope/pkg/hpc"
)

// parseCensus reads state_count, "Transit:0 Queued:1 Held:2 ...".
func parseCensus(r record) hpc.Census {
	counts := map[string]hpc.Number{}
	for item := range strings.FieldsSeq(r["state_count"]) {
		state, count, _ := strings.Cut(item, ":")
		counts[state] = hpc.ParseNumber(count)
	}
	return hpc.Census{
		Total: hpc.ParseNumber(r["total_jobs"]), Queued: counts["Queued"], Running: counts["Running"], Held: counts["Held"],
		Waiting: counts["Waiting"], Transit: counts["Transit"], Exiting: counts["Exiting"], Complete: counts["Complete"],
	}
}
