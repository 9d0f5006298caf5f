package collector

import (
	"time"

	"queuescope/pkg/oidc"
)

// listed is a collector as its creator sees it.
type listed struct {
	spec
	JobIDs       []string  `json:"job_ids"`
	Status       string    `json:"status"` // up, down, or new before the first scrape
	Error        string    `json:"error,omitempty"`
	Warnings     []string  `json:"warnings,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	PinnedKey    string    `json:"pinned_host_key,omitempty"`
}

func (r *Registry) list(caller oidc.Identity) []listed {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := []listed{}
	for _, c := range r.ownedBy(caller) {
		entry := listed{spec: c.spec, JobIDs: []string{}, Status: "new", Warnings: c.warnings, FailingSince: c.FailingSince, PinnedKey: r.pinned(c.key())}
		if c.failure != nil {
			entry.Status, entry.Error = "down", c.failure.Error()
		} else if c.scraped {
			entry.Status = "up"
		}
		for _, id := range c.Jobs {
			entry.JobIDs = append(entry.JobIDs, id.ID)
		}
		list = append(list, entry)
	}
	return list
}
