package main

import (
	"fmt"
	"slices"
	"time"
)

const usualRounds = 21

// trial is something to time. Its target is the most that it may take, as a
// multiple of the baseline; 0 is none.
type trial struct {
	name   string
	target float64
	run    func() error
}

// compare times the trials in turns, so that a busy moment hits them all, and returns
// their medians. The first is the baseline. The first round only warms up.
func compare(trials ...trial) ([]time.Duration, error) {
	return compareRounds(usualRounds, nil, trials...)
}

// compareRounds calls prepare, which is not timed and may be nil, before each round.
func compareRounds(rounds int, prepare func() error, trials ...trial) ([]time.Duration, error) {
	times := make([][]time.Duration, len(trials))
	for round := range rounds + 1 {
		if prepare != nil {
			if err := prepare(); err != nil {
				return nil, err
			}
		}
		for i, t := range trials {
			start := time.Now()
			if err := t.run(); err != nil {
				return nil, fmt.Errorf("%s: %w", t.name, err)
			}
			if round > 0 {
				times[i] = append(times[i], time.Since(start))
			}
		}
	}
	medians := make([]time.Duration, len(trials))
	for i, t := range trials {
		medians[i] = median(times[i])
		report(fmt.Sprintf("%-44s %9.1f ms", t.name, medians[i].Seconds()*1000), "times", medians[i].Seconds()/medians[0].Seconds(), t.target)
	}
	return medians, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// report prints a figure, and whether it is within its target, if it has one.
func report(name, unit string, value, target float64) {
	verdict := ""
	if target > 0 {
		verdict = fmt.Sprintf("  target %g: %s", target, map[bool]string{true: "met", false: "MISSED"}[value <= target])
	}
	fmt.Printf("  %-57s %9.3f %s%s\n", name, value, unit, verdict)
}
