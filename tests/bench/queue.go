package main

import (
	"context"
	"fmt"
	"strings"

	"queuescope/pkg/slurm"
	"queuescope/tests/host"
	"queuescope/tests/lab"
)

const queued = 10_000

func benchQueue(ctx context.Context, plugin *host.Plugin) error {
	l, err := lab.Start(lab.Options{})
	if err != nil {
		return err
	}
	defer l.Stop()
	fmt.Printf("\nSubmitting %d held jobs, one by one...\n", queued)
	for i := range queued {
		user, partition := []string{"alice", "bob"}[i%2], []string{"short", "long", "gpu"}[i%3]
		_, err := l.Submit(user, fmt.Sprintf("job-%d", i), "true", "--hold", "-p", partition, "-c", fmt.Sprint(1+i%4), "-t", fmt.Sprint(10+i%100))
		if err != nil {
			return err
		}
	}
	// Without --array, squeue prints one line for each of slurmctld's records.
	if listing, err := l.Run("squeue", "--noheader"); err != nil || strings.Count(listing, "\n")+1 != queued {
		return fmt.Errorf("slurmctld does not hold %d records: %w", queued, err)
	}

	grouped := func(cacheSeconds int) func() error {
		source := sourceFor(plugin, l, map[string]any{"cacheSeconds": cacheSeconds})
		return func() error {
			return expectTotal(ctx, source, `{"groupBy": ["account", "partition"], "metrics": ["count", "sum(cpus)"], "format": "table"}`, queued)
		}
	}
	return compare(
		trial{"bare squeue, the same fields", 0, func() error { return bareSqueue(l) }},
		trial{"grouped query, uncached", 1.25, grouped(0)},
		trial{"grouped query, from a snapshot", 0, grouped(3600)},
	)
}

// bareSqueue prints to /dev/null, with no SSH and no shell.
func bareSqueue(l *lab.Lab) error {
	return l.Command("squeue", "--all", "--noheader", "--Format="+strings.Join(slurm.QueueFields(), ":|,")+":|").Run()
}

// expectTotal makes sure that what is timed is a right answer.
func expectTotal(ctx context.Context, source host.Source, query string, want float64) error {
	return expectSum(ctx, source, query, "count", want)
}

func expectSum(ctx context.Context, source host.Source, query, field string, want float64) error {
	frames, err := source.Query(ctx, query)
	if err != nil {
		return err
	}
	counts, _ := frames[0].FieldByName(field)
	total := 0.0
	for i := range counts.Len() {
		count, _ := counts.FloatAt(i)
		total += count
	}
	if total != want {
		return fmt.Errorf("the counts add up to %g, not %g", total, want)
	}
	return nil
}
