package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"queuescope/tests/boards"
	"queuescope/tests/host"
)

const (
	viewers, scrapers = 50, 2
	cacheSeconds      = 15
)

// benchViewers has them all refresh at the same moment, again and again for two minutes.
func (s *site) benchViewers(ctx context.Context) error {
	fmt.Printf("\n%d viewers of the Overview and %d scrapers, with cacheSeconds at %d...\n", viewers, scrapers, cacheSeconds)
	overview, err := boards.Load("overview")
	if err != nil {
		return err
	}
	plugin, err := host.Start()
	if err != nil {
		return err
	}
	defer plugin.Stop()
	source := sourceFor(plugin, s.Lab, map[string]any{"cacheSeconds": cacheSeconds})

	before, start, refreshes := s.listings(), time.Now(), 0
	for ; time.Since(start) < 2*time.Minute; refreshes++ {
		var group errgroup.Group
		for range viewers {
			group.Go(func() error {
				_, err := overview.Open(ctx, source, boards.View{})
				return err
			})
		}
		for range scrapers {
			group.Go(func() error { return scrape(ctx, source) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	took, listings := time.Since(start), s.listings()-before
	fmt.Printf("  %d refreshes each in %s cost %g job listings\n", refreshes, took.Round(time.Second), listings)
	report("listings in a cache period", "", listings/math.Ceil(took.Seconds()/cacheSeconds), 1)
	report("the plugin's peak memory", "MB", peakMemory(plugin), 120)
	return nil
}

// listings is slurmctld's own count.
func (s *site) listings() float64 {
	stats, _ := s.Run("sdiag")
	return numberAfter(`REQUEST_JOB_INFO +\( *\d+\) count:`, stats)
}
