package cluster

// LimitRuns lowers the bound on the runs that are kept, and returns a way to count them.
func (c *Cluster) LimitRuns(limit int) (kept func() int) {
	c.archive.limit = limit
	return func() (n int) {
		c.archive.drop(func(s *slice) bool {
			n += len(s.runs)
			return false
		})
		return n
	}
}
