package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

// peer is another exporter. It runs on the cluster itself, with its defaults but for what it needs to answer.
type peer struct {
	name, variable string
	flags          []string // the address follows the last
	jobGauge       string   // shows that it has listed the queue
}

var peers = []peer{
	{"vpenso/prometheus-slurm-exporter", "PEER_VPENSO", []string{"-listen-address"}, "slurm_account_jobs_pending{"},
	{"rivosinc/prometheus-slurm-exporter", "PEER_RIVOSINC", []string{"-web.listen-address"}, "slurm_account_job_state_total{"},
	{"SckyzO/slurm_exporter", "PEER_SCKYZO", []string{"--command.timeout=2m", "--web.listen-address"}, "slurm_account_jobs_pending{"},
}

// exporter is started anew for each round. Its first scrape is cold, and the next is repeated.
type exporter struct {
	name  string
	start func() (scrape func() error, stop func(), err error)
}

func (s *site) benchScrapes(ctx context.Context) error {
	fmt.Println("\nScrapes...")
	exporters := []exporter{{"Queuescope, over SSH", func() (func() error, func(), error) {
		plugin, err := host.Start()
		if err != nil {
			return nil, nil, err
		}
		source := sourceFor(plugin, s.Lab)
		return func() error { return scrape(ctx, source) }, plugin.Stop, nil
	}}}
	for _, p := range peers {
		if binary := os.Getenv(p.variable); binary != "" {
			exporters = append(exporters, s.peer(p, binary))
		} else {
			fmt.Printf("  %s is left out: set %s to its binary\n", p.name, p.variable)
		}
	}

	times := make([][2][]time.Duration, len(exporters))
	for range 3 {
		for i, e := range exporters {
			if err := e.round(&times[i]); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
	}
	for kind, goal := range []struct {
		name   string
		target float64
	}{{"cold", 0.7}, {"repeated", 0.2}} {
		medians := make([]time.Duration, len(exporters))
		for i, e := range exporters {
			medians[i] = median(times[i][kind])
			report(goal.name+": "+e.name, "ms", medians[i].Seconds()*1000, 0)
		}
		if len(medians) > 1 {
			report(goal.name+": against the fastest peer", "times", medians[0].Seconds()/slices.Min(medians[1:]).Seconds(), goal.target)
		}
	}
	return nil
}

func (e exporter) round(times *[2][]time.Duration) error {
	scrape, stop, err := e.start()
	if err != nil {
		return err
	}
	defer stop()
	for kind := range times {
		start := time.Now()
		if err := scrape(); err != nil {
			return err
		}
		times[kind] = append(times[kind], time.Since(start))
	}
	return nil
}

func (s *site) peer(p peer, binary string) exporter {
	return exporter{p.name, func() (func() error, func(), error) {
		address := fmt.Sprint("127.0.0.1:", lab.FreePort())
		// rivosinc's would give up on sinfo after ten seconds, and then have nothing to keep for the next scrape.
		daemon, err := s.StartDaemon(p.variable, []string{"CLI_TIMEOUT=120"}, lab.Listening("tcp", address), slices.Concat([]string{binary}, p.flags, []string{address})...)
		if err != nil {
			return nil, nil, err
		}
		return func() error {
			reply, err := lab.Send(http.MethodGet, "http://"+address+"/metrics", "")
			if err == nil && !strings.Contains(reply, p.jobGauge) {
				err = errors.New("its reply has no jobs")
			}
			return err
		}, daemon.Stop, nil
	}}
}

func scrape(ctx context.Context, source host.Source) error {
	source.Header = http.Header{"X-Prometheus-Scrape-Timeout-Seconds": {"30"}}
	reply, err := source.Resource(ctx, http.MethodGet, "metrics")
	if err == nil && !bytes.Contains(reply.Body, []byte("hpc_account_jobs{")) {
		err = errors.New("the scrape has no jobs")
	}
	return err
}
