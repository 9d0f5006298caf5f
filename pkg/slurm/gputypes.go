package slurm

import "queuescope/pkg/hpc"

// gpusByType counts each type in a node's generic resources apart.
func gpusByType(list string) map[string]hpc.Number {
	counts := map[string]hpc.Number{}
	for _, entry := range hpc.SplitOutside(list) {
		if g := parseGPUs(entry); g.total().Float() > 0 {
			counts[g.types] = counts[g.types].Plus(g.total())
		}
	}
	return counts
}
