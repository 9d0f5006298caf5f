package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"queuescope/pkg/hpc"
)

const (
	// settleTime is how long records may take to reach accounting, or be rewritten
	// there. What is younger is read again with each refresh.
	settleTime = 10 * time.Minute

	day     = 86400
	forever = hpc.Time(math.MaxInt64)
	// heldAtMost is how far past a range's end its held jobs are looked for.
	heldAtMost = 7 * day
)

// archived reads a range from accounting, newest first, and only what is not kept already.
func (c *Cluster) archived(ctx context.Context, s hpc.Scheduler, request PastRequest) (Past, error) {
	began := time.Now()
	past := Past{Origin: Origin{Taken: began}}
	c.review(ctx, request.queue)

	span := request.Span
	if request.Alive && request.Waiting {
		span.To += heldAtMost
	}
	// A timeline needs the runs that ended after its range too. Near to now, they are simply read.
	if span.To > hpc.At(began.Add(-settleTime)) || (request.Alive && span.To > hpc.At(began)-day) {
		span.To = forever
	}
	if slicer, ok := s.(hpc.Slicer); ok && request.Alive && span.To != forever {
		later, err := snapshot(ctx, c, &c.aliveAt, span.To, func(_ hpc.Scheduler, ctx context.Context) (hpc.Listing[hpc.Job], error) {
			return slicer.AliveAt(ctx, span.To)
		})
		if err != nil {
			return Past{}, err
		}
		past.Add(later.Origin)
		past.Runs = slices.DeleteFunc(taken(later.Records, &request.Selection), func(run *hpc.Job) bool { return run.End < span.To })
	}

	for edge, held := span.To, 0; edge > span.From; {
		next, err := c.archive.sliceBefore(ctx, s, hpc.Span{From: span.From, To: edge}, request.Usage, began)
		if next != nil && held+len(next.runs) > c.archive.limit {
			next, err = nil, fmt.Errorf(`it has more than %d runs, which is the limit: ask for a shorter one, or set "elasticsearch"`, c.archive.limit)
		}
		if next == nil {
			if edge == span.To {
				return Past{}, err
			}
			if ctx.Err() != nil {
				err = errors.New("it is too long for one request, and the next refresh goes on from there")
			}
			past.Since, past.Flaw = edge, fmt.Errorf("the range was read only back to %s: %w", edge.UTC(), err)
			break
		}
		origin := Origin{Taken: began, Commands: []string{next.command}}
		if next.To == forever {
			origin.Taken = next.asked
		}
		if err != nil {
			origin.Flaw = stale(err, next.asked)
		}
		if len(past.Commands) > 1 { // the first two show how it is done
			origin.Commands = nil
		}
		past.Add(origin)
		runs := next.within(hpc.Span{From: span.From, To: edge})
		past.Runs = append(past.Runs, taken(runs, &request.Selection)...)
		edge, held = next.From, held+len(runs)
	}

	if request.RunNumbers {
		if err := c.numberArchived(ctx, &past, max(span.From, past.Since)); err != nil {
			return Past{}, err
		}
	}
	return past, nil
}
