package query

import "slices"

// Asks reports whether Run would ask the cluster of this name.
func (q Query) Asks(cluster string) bool {
	names := items(q.HPC)
	return len(names) == 0 || slices.Contains(names, all) || slices.Contains(names, cluster)
}
