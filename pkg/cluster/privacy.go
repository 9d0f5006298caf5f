package cluster

import (
	"context"

	"queuescope/pkg/hpc"
)

const (
	ownJobsNote   = "this account may see only its own jobs, so totals leave out other users': ask the site to make it an operator"
	ownSharesNote = "this account may not see other users' shares: ask the site to make it an operator"
)

// site is what was last detected, or nothing.
func (c *Cluster) site() hpc.Site {
	if detected := c.scheduler.last(whole{}); detected != nil {
		return detected.value.Site()
	}
	return hpc.Site{}
}

func noteIf(applies bool, note string) []string {
	if applies {
		return []string{note}
	}
	return nil
}

func (c *Cluster) queueNotes() []string { return noteIf(c.site().OwnJobsOnly, ownJobsNote) }

// historyNotes goes by what was last known if accounting cannot be asked, and else by the queue.
func (c *Cluster) historyNotes(ctx context.Context, s hpc.Scheduler, reachable bool) []string {
	if discreet, ok := s.(hpc.Discreet); ok && reachable {
		_, _ = c.hidesHistory.get(ctx, whole{}, discreet.HidesHistory)
	}
	if known := c.hidesHistory.last(whole{}); known != nil {
		return noteIf(known.value, ownJobsNote)
	}
	return c.queueNotes()
}
