package collector

import (
	"net/http"
	"slices"
	"time"

	"queuescope/pkg/oidc"
)

// track adds an id. Caller is nil if the request had no token.
func (r *Registry) track(n name, caller *oidc.Identity, id jobID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, err := r.find(n, caller)
	if err != nil {
		return err
	}
	id.Anonymous, id.Alive = caller == nil, time.Now()
	same := func(other jobID) bool { return other.ref == id.ref }
	if at := slices.IndexFunc(c.Jobs, same); at >= 0 && (id.Anonymous || !c.Jobs[at].Anonymous) {
		return nil
	}
	if err := r.checkQuota(c, id.Anonymous); err != nil {
		return err
	}
	before := c.Jobs
	c.Jobs = append(slices.DeleteFunc(slices.Clone(before), same), id)
	return r.commit(func() { c.Jobs = before })
}

func (r *Registry) checkQuota(c *collector, anonymous bool) error {
	here, all := 0, 0
	for _, other := range r.ownedBy(c.Owner) {
		for _, id := range other.Jobs {
			if id.Anonymous == anonymous {
				if all++; other == c {
					here++
				}
			}
		}
	}
	kind := map[bool]string{true: "without", false: "with"}[anonymous]
	switch {
	case here >= maxJobsPerCollector:
		return refuse(http.StatusBadRequest, "the collector has %d ids that came %s a token, which is the quota: remove some with DELETE /job", here, kind)
	case all >= maxJobsPerUser:
		return refuse(http.StatusBadRequest, "the creator's collectors have %d ids that came %s a token, which is the quota: remove some with DELETE /job", all, kind)
	}
	return nil
}

func (r *Registry) untrack(n name, caller oidc.Identity, id jobID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, err := r.find(n, &caller)
	if err != nil {
		return err
	}
	before := c.Jobs
	c.Jobs = slices.DeleteFunc(slices.Clone(before), func(other jobID) bool { return other.ref == id.ref })
	if len(c.Jobs) == len(before) {
		return refuse(http.StatusNotFound, "the collector %s does not track %s: GET /collector lists its ids", n, id.ID)
	}
	return r.commit(func() { c.Jobs = before })
}
