package collector

import (
	"time"

	"queuescope/pkg/hpc"
	"queuescope/pkg/metrics"
	"queuescope/pkg/oidc"
)

const day = 24 * time.Hour

// name is what a collector is known by.
type name struct {
	Host         string `json:"host"` // host:port, in lower case
	MonitoringID string `json:"monitoring_id"`
}

func (n name) String() string { return n.MonitoringID + " on " + n.Host }

// spec is what a collector's creator has asked for.
type spec struct {
	name
	Scheduler       string `json:"scheduler"`
	AuthMethod      string `json:"auth_method"`
	HistoryDays     int    `json:"sacct_history"`
	IntervalSeconds int    `json:"scrape_interval"`
	DeploymentLabel string `json:"deployment_label"`
	HPCLabel        string `json:"hpc_label"`
	OnlyJobs        bool   `json:"only_jobs"`
	HostKey         string `json:"host_key,omitempty"`
}

func (s spec) labels() metrics.Labels {
	return metrics.Labels{HPC: s.HPCLabel, MonitoringID: s.MonitoringID, Deployment: s.DeploymentLabel}
}

func (s spec) history() time.Duration { return time.Duration(s.HistoryDays) * day }

// collector is a registration. Its exported fields are the state file's format.
type collector struct {
	spec
	Owner        oidc.Identity `json:"owner"`
	User         string        `json:"user"` // whose folder in Vault has the secret
	Jobs         []jobID       `json:"jobs"`
	Finals       []metrics.Job `json:"finals,omitempty"` // the jobs that have ended
	FailingSince time.Time     `json:"failing_since,omitzero"`

	// These tell of the last scrape.
	scraped  bool
	failure  error
	warnings []string
}

// jobID is an id that a collector tracks.
type jobID struct {
	ID        string `json:"id"`
	Anonymous bool   `json:"anonymous,omitempty"` // whether it came without a token
	// Alive is when the id was added, or its job was last seen before its end, to the hour.
	Alive time.Time `json:"alive"`

	ref hpc.JobRef
}

// review takes in what a look-up has found, which may be for other collectors too.
// It returns the jobs to report, and whether there is something new to store.
func (c *collector) review(found map[hpc.JobRef][]metrics.Job, sshUser string) (jobs []metrics.Job, dropped []string, changed bool) {
	stored := map[string]metrics.Job{}
	for _, job := range c.Finals {
		stored[job.ID] = job
	}
	var (
		ids    []jobID
		finals []metrics.Job
	)
	reported := map[string]bool{}
	for _, id := range c.Jobs {
		wanted := false
		for _, job := range found[id.ref] {
			// Anybody can send an id, and must not get to read other users' jobs with this account.
			if job.Older(c.history()) || (id.Anonymous && job.User != sshUser) {
				continue
			}
			wanted = true
			if !job.Final() && time.Since(id.Alive) > time.Hour {
				id.Alive, changed = time.Now(), true
			}
			if !reported[job.ID] {
				reported[job.ID], jobs = true, append(jobs, job)
			}
		}
		if wanted || time.Since(id.Alive) <= c.history() {
			ids = append(ids, id)
		} else {
			dropped = append(dropped, id.ID)
		}
	}
	c.warnings = nil
	for _, job := range jobs {
		if job.Refusal != "" {
			c.warnings = append(c.warnings, job.Refusal)
		}
		if job.Final() {
			finals, changed = append(finals, job), changed || !job.Same(stored[job.ID])
		}
	}
	changed = changed || len(dropped) > 0 || len(finals) != len(c.Finals)
	c.Jobs, c.Finals = ids, finals
	return jobs, dropped, changed
}
