// Bench measures the built plugin against the scheduler's own commands. Every
// figure is a ratio of medians from one run.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"queuescope/tests/host"
)

const rounds = 21

func main() {
	if err := bench(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func bench(ctx context.Context) error {
	plugin, err := host.Start()
	if err != nil {
		return err
	}
	defer plugin.Stop()
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	only := strings.Split(os.Getenv("BENCH"), ",")
	for _, b := range benchmarks {
		if only[0] == "" || slices.Contains(only, b.name) {
			if err := b.run(ctx, plugin); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
		}
	}
	return nil
}

// benchmarks all run, unless the variable BENCH names some of them.
var benchmarks = []struct {
	name string
	run  func(context.Context, *host.Plugin) error
}{
	{"queue", benchQueue}, {"accounting", benchAccounting}, {"index", benchIndex}, {"pbs", benchPBS},
}

// trial is something to time. Its target is the most that it may take, as a
// multiple of the baseline; 0 is none.
type trial struct {
	name   string
	target float64
	run    func() error
}

// compare times the trials in turns, so that a busy moment hits them all. The
// first is the baseline. The first round only warms up.
func compare(trials ...trial) error {
	return compareRounds(rounds, func() error { return nil }, trials...)
}

// compareRounds calls prepare, which is not timed, before each round.
func compareRounds(rounds int, prepare func() error, trials ...trial) error {
	times := make([][]time.Duration, len(trials))
	for round := range rounds + 1 {
		if err := prepare(); err != nil {
			return err
		}
		for i, t := range trials {
			start := time.Now()
			if err := t.run(); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			if round > 0 {
				times[i] = append(times[i], time.Since(start))
			}
		}
	}
	median := func(i int) time.Duration { return slices.Sorted(slices.Values(times[i]))[rounds/2] }
	for i, t := range trials {
		ratio, verdict := median(i).Seconds()/median(0).Seconds(), ""
		if t.target > 0 {
			verdict = fmt.Sprintf("  target %g: %s", t.target, map[bool]string{true: "met", false: "MISSED"}[ratio <= t.target])
		}
		fmt.Printf("  %-44s %9.1f ms  %6.3f times%s\n", t.name, median(i).Seconds()*1000, ratio, verdict)
	}
	return nil
}
