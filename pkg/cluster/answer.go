package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"queuescope/pkg/hpc"
)

// Answer is records, and where they come from.
type Answer[T any] struct {
	Records []T
	Origin
}

// Origin tells how an answer came about.
type Origin struct {
	Commands []string
	Taken    time.Time // of the oldest snapshot in it
	Notes    []string  // what a reader should know
	// Flaw, if set, is the failure that left the records stale or incomplete.
	Flaw error
}

// Add takes in the origin of a further part of the answer.
func (o *Origin) Add(other Origin) {
	o.Commands, o.Notes = union(o.Commands, other.Commands), union(o.Notes, other.Notes)
	if other.Taken.Before(o.Taken) {
		o.Taken = other.Taken
	}
	if o.Flaw == nil {
		o.Flaw = other.Flaw
	}
}

func union(texts, more []string) []string {
	for _, text := range more {
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// stale is the Flaw of an answer that stands in for a refresh which failed with cause.
func stale(cause error, taken time.Time) error {
	return fmt.Errorf("%w (the last snapshot is %s old)", cause, time.Since(taken).Round(time.Second))
}

// snapshot returns a fresh listing, or else a stale one with its Flaw set.
func snapshot[K comparable, T any](
	ctx context.Context, c *Cluster, from *cache[K, hpc.Listing[T]], key K,
	list func(hpc.Scheduler, context.Context) (hpc.Listing[T], error),
) (Answer[T], error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	var r *result[hpc.Listing[T]]
	detected, err := c.scheduler.get(ctx, whole{}, c.detect)
	if err == nil {
		r, err = from.get(ctx, key, func(ctx context.Context) (hpc.Listing[T], error) { return list(detected.value, ctx) })
	}
	var flaw error
	if err != nil {
		if r = from.last(key); r == nil || time.Since(r.asked) > staleFor {
			return Answer[T]{}, err
		}
		flaw = stale(err, r.asked)
	}
	answer := Answer[T]{r.value.Records, Origin{Taken: r.asked, Flaw: flaw}}
	if r.value.Command != "" {
		answer.Commands = []string{r.value.Command}
	}
	return answer, nil
}
