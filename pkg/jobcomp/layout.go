package jobcomp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"queuescope/pkg/web"
)

const layoutFor = 10 * time.Minute

// layout is how an index is mapped. Slurm sets no mapping, so a site may have its own.
type layout struct {
	cluster    string
	exact      map[string]string // for each field, the one that holds its whole value, if any
	tracksGPUs bool
	readAt     time.Time
}

func (x *Index) describe(ctx context.Context) (*layout, error) {
	x.mu.Lock()
	l := x.layout
	x.mu.Unlock()
	// That no job has had a GPU can change with the next one.
	if l != nil && l.tracksGPUs && time.Since(l.readAt) < layoutFor {
		return l, nil
	}

	var capabilities struct {
		Fields map[string]map[string]struct{ Aggregatable bool } // by name, then by type
	}
	err := x.Call(ctx, http.MethodGet, "/"+x.name+"/_field_caps?fields=*", nil, &capabilities)
	if refusal, ok := errors.AsType[*web.StatusError](err); ok && refusal.Status == http.StatusNotFound {
		return nil, fmt.Errorf(`%s has no index %s: give JobCompLoc from slurm.conf as "url". Slurm makes the index when the first job ends`, x, x.name)
	}
	if err != nil {
		return nil, err
	}
	if _, isDate := capabilities.Fields["@end"]["date"]; !isDate {
		return nil, fmt.Errorf(`the index %s of %s has no date "@end": give JobCompLoc from slurm.conf as "url"`, x.name, x)
	}

	l = &layout{cluster: x.cluster, exact: map[string]string{}, readAt: time.Now()}
	isExact := func(name string) bool {
		for kind, capability := range capabilities.Fields[name] {
			if !capability.Aggregatable || kind == "text" {
				return false
			}
		}
		return len(capabilities.Fields[name]) == 1
	}
	for name := range capabilities.Fields {
		if isExact(name) {
			l.exact[name] = name
		} else if isExact(name + ".keyword") {
			l.exact[name] = name + ".keyword"
		}
	}
	// Where no job ever mentions a GPU, the site may just not track them.
	mentionsGPUs := anyOf(object{"match": object{"tres_req": "gpu"}}, object{"wildcard": object{"tres_req": "*gres/gpu*"}})
	r, err := x.search(ctx, "", object{"size": 1, "terminate_after": 1, "_source": []string{"jobid"}, "query": allOf(append(l.ours(), mentionsGPUs))})
	if err != nil {
		return nil, err
	}
	l.tracksGPUs = len(r.Hits.Hits) > 0

	x.mu.Lock()
	defer x.mu.Unlock()
	x.layout = l
	return l, nil
}
