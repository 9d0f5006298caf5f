package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"queuescope/pkg/hpc"
)

var commandMetrics = []Gauge{
	{Name: "hpc_commands_total", Labels: []string{"hpc", "command"}, Help: "A counter of the scheduler's commands that were run, for panels and scrapes alike."},
	{Name: "hpc_command_failures_total", Labels: []string{"hpc", "command"}, Help: "A counter of the commands that failed or timed out."},
	{Name: "hpc_command_duration_seconds", Labels: []string{"hpc", "command"}, Help: "A histogram of the time that commands took, with connecting and parsing."},
}

// Commands is an hpc.Runner that counts what another one runs.
type Commands struct {
	runner         hpc.Runner
	name           string
	runs, failures *prometheus.CounterVec
	durations      *prometheus.HistogramVec
}

// CountCommands counts the commands of the cluster with this name.
func CountCommands(name string, runner hpc.Runner) *Commands {
	counter := func(g Gauge) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: g.Name, Help: g.Help}, g.Labels)
	}
	g := commandMetrics[2]
	return &Commands{
		runner: runner, name: valid(name), runs: counter(commandMetrics[0]), failures: counter(commandMetrics[1]),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: g.Name, Help: g.Help, Buckets: []float64{0.05, 0.25, 1, 2.5, 5, 10, 20}}, g.Labels),
	}
}

// Run implements hpc.Runner.
func (c *Commands) Run(ctx context.Context, command hpc.Command, parse func(hpc.Output) error) error {
	start := time.Now()
	err := c.runner.Run(ctx, command, parse)
	// Detection looks for the commands of every scheduler, and most are not there.
	if !errors.Is(err, hpc.ErrNotFound) {
		c.runs.WithLabelValues(c.name, command.Args[0]).Inc()
		c.failures.WithLabelValues(c.name, command.Args[0]).Add(hpc.Flag(err != nil).Float())
		c.durations.WithLabelValues(c.name, command.Args[0]).Observe(time.Since(start).Seconds())
	}
	return err
}

func (c *Commands) samples() []prometheus.Metric {
	if c == nil {
		return nil
	}
	collected := make(chan prometheus.Metric)
	go func() {
		defer close(collected)
		c.runs.Collect(collected)
		c.failures.Collect(collected)
		c.durations.Collect(collected)
	}()
	var samples []prometheus.Metric
	for sample := range collected {
		samples = append(samples, sample)
	}
	return samples
}
