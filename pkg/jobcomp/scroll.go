package jobcomp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"queuescope/pkg/hpc"
)

const pageSize = 5000

// eachDocument pages through all the documents that meet conditions. It scrolls,
// because that works alike from Elasticsearch 6 to OpenSearch 3.
func (x *Index) eachDocument(ctx context.Context, conditions []object, visit func(*document)) error {
	r, err := x.search(ctx, "?scroll=1m", object{"size": pageSize, "sort": "_doc", "_source": documentFields, "query": allOf(conditions)})
	scroll := r.ScrollID
	defer func() { x.endScroll(ctx, scroll) }()
	for seen := 0; err == nil; {
		scroll = cmp.Or(r.ScrollID, scroll)
		if seen += len(r.Hits.Hits); seen > hpc.MaxRuns {
			return fmt.Errorf("the query needs more than %d runs from %s one by one: ask for a shorter range, add a filter on user or account, or ask only for counts and sums",
				hpc.MaxRuns, x)
		}
		for i := range r.Hits.Hits {
			visit(&r.Hits.Hits[i].Source)
		}
		if len(r.Hits.Hits) < pageSize {
			return nil
		}
		r, err = x.post(ctx, "/_search/scroll", object{"scroll": "1m", "scroll_id": scroll})
	}
	return err
}

// endScroll frees the server's resources. If that fails, they expire by themselves.
func (x *Index) endScroll(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = x.Call(ctx, http.MethodDelete, "/_search/scroll", object{"scroll_id": []string{id}}, new(any))
}
