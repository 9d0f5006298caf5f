package pbs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"queuescope/pkg/hpc"
)

// serverCommand tells the flavour too. "qstat --version" would not show that there
// is a server, and some of TORQUE's versions print it to standard error.
const serverCommand = "qstat -B -f"

// defaultHistory is job_history_duration, in seconds, where a site has not set it.
const defaultHistory = 14 * 24 * 60 * 60

// server is what matters of the server's attributes.
type server struct {
	hpc.Site
	flavour
	timeLimit  hpc.Number // of a queue that has none of its own
	privileged []string   // the names of managers and operators
}

var serverAttributes = attributes("pbs_version", "query_other_jobs", "managers", "operators",
	"job_history_enable", "job_history_duration", "keep_completed", "resources_max.walltime")

// Detect is an hpc.Detector.
func Detect(ctx context.Context, runner hpc.Runner, user string) (hpc.Scheduler, error) {
	servers, err := list(ctx, runner, command(serverCommand), parseServer)
	if err != nil {
		return nil, err
	}
	s := &Scheduler{runner: runner, server: servers.Records[0]}
	if slices.Contains(s.server.privileged, user) {
		s.server.OwnJobsOnly = false
	}
	if _, err := s.Partitions(ctx); err != nil {
		return nil, err
	}
	// History is whole only as far back as every queue keeps it.
	for _, q := range *s.queues.Load() {
		if q.keeps > 0 && (s.server.Keeps == 0 || q.keeps < s.server.Keeps) {
			s.server.Keeps = q.keeps
		}
	}
	s.server.Accounting = s.server.Keeps > 0
	return s, nil
}

// Stats implements hpc.Scheduler. PBS has none of the figures, so all that it
// tells is that the server answers.
func (s *Scheduler) Stats(ctx context.Context) (hpc.Listing[hpc.Stats], error) {
	return list(ctx, s.runner, command(serverCommand), func(out hpc.Output) ([]hpc.Stats, error) {
		servers, err := parseServer(out)
		return make([]hpc.Stats, len(servers)), err
	})
}

func parseServer(out hpc.Output) ([]server, error) {
	var servers []server
	err := text{heading: "Server: "}.read(out, serverAttributes, atMost(maxOthers, "servers", func(r record) error {
		f, ok := flavourOf(r["pbs_version"])
		if !ok {
			return fmt.Errorf("%.60q is not a version of PBS, so %w", r["pbs_version"], errFormat)
		}
		keeps := parseDuration(r["keep_completed"])
		if isTrue(r["job_history_enable"]) {
			keeps = parseDuration(r["job_history_duration"]).Or(hpc.Num(defaultHistory))
		}
		s := server{flavour: f, timeLimit: parseDuration(r["resources_max.walltime"]), Site: hpc.Site{
			Scheduler:    f.name,
			Version:      valid(r["pbs_version"]),
			Keeps:        duration(keeps),
			EndedInQueue: f.queue == f.history,
			OwnJobsOnly:  !isTrue(r["query_other_jobs"]),
		}}
		for entry := range hpc.Names(r["managers"] + "," + r["operators"]) {
			s.privileged = append(s.privileged, withoutHost(strings.TrimSpace(entry)))
		}
		servers = append(servers, s)
		return nil
	}))
	if err == nil && len(servers) == 0 {
		err = fmt.Errorf("%q names no server, so %w", serverCommand, errFormat)
	}
	return servers, err
}

// duration is 0 where the seconds are unknown.
func duration(seconds hpc.Number) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60 // a site's way to say "for ever" must not overflow
	return time.Duration(min(seconds.Or(hpc.Num(0)).Float(), century)) * time.Second
}
