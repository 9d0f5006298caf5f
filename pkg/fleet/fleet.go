// Package fleet turns settings into clusters. It is the only place that wires
// schedulers, transports and secrets together.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
	"queuescope/pkg/metrics"
	"queuescope/pkg/query"
	"queuescope/pkg/remote"
	"queuescope/pkg/settings"
	"queuescope/pkg/vault"
)

// Fleet is a data source's clusters. Close it after use.
type Fleet struct {
	uid, name string
	members   []*member
	vault     *vault.Client // nil unless a cluster uses it
	warnings  []string
}

// member is a configured cluster. It has one link, or else a seat for each identity.
type member struct {
	config  settings.Cluster
	labels  metrics.Labels
	tracked []hpc.JobRef
	link    *link
	down    atomic.Bool // whether the last scrape failed

	mu       sync.Mutex
	seats    map[occupant]*seat
	retiring map[*link]*time.Timer // those of secrets that were replaced
	closed   bool
}

// New connects to no cluster yet. One whose settings are wrong is there all the
// same, and answers with what is wrong.
func New(s settings.Settings) *Fleet {
	f := &Fleet{uid: s.UID, name: s.Name, warnings: slices.Clone(s.Warnings)}
	for _, config := range s.Clusters {
		m := f.add(config)
		err := config.Err
		switch {
		case err != nil:
		case config.Credentials == settings.FromSettings:
			m.link = m.dial(config)
		case f.vault == nil:
			f.vault, err = vault.New(s.Vault)
		}
		if err != nil {
			m.link = broken(config.Name, err)
		}
	}
	return f
}

func (f *Fleet) add(config settings.Cluster) *member {
	m := &member{
		config: config, seats: map[occupant]*seat{}, retiring: map[*link]*time.Timer{},
		labels: metrics.Labels{HPC: config.Name, MonitoringID: cmp.Or(f.uid, metrics.NoLabel), Deployment: cmp.Or(f.name, metrics.NoLabel)},
	}
	for _, id := range config.TrackJobs {
		if ref, err := hpc.ParseJobRef(id); err != nil {
			f.warnings = append(f.warnings, fmt.Sprintf(`%s: in "trackJobs", %s`, config.Name, err))
		} else {
			m.tracked = append(m.tracked, ref)
		}
	}
	f.members = append(f.members, m)
	return m
}

// AddRemote adds a cluster that is reached as ssh says.
func (f *Fleet) AddRemote(config settings.Cluster, ssh remote.Config) {
	config.Login.User = ssh.Login.User
	f.Add(config, remote.New(ssh))
}

// Add adds a cluster that is reached through transport.
func (f *Fleet) Add(config settings.Cluster, transport hpc.Transport) {
	m := f.add(config)
	m.link = m.open(config, transport)
}

// Query answers from the clusters as the bearer of tokens sees them. One that they
// may not see answers with the reason.
func (f *Fleet) Query(ctx context.Context, tokens Tokens, q query.Query) (data.Frames, error) {
	clusters, asks := make([]*cluster.Cluster, len(f.members)), q.Asks()
	f.each(func(i int, m *member) {
		if asks(m.config.Name) {
			clusters[i] = f.linkFor(ctx, m, tokens, false).Cluster
		} else {
			// Only its name is needed, so nothing waits for its secret.
			clusters[i] = &cluster.Cluster{Name: m.config.Name}
		}
	})
	return query.Run(ctx, q, clusters)
}

// each visits the members side by side.
func (f *Fleet) each(visit func(int, *member)) {
	var wg sync.WaitGroup
	for i, m := range f.members {
		wg.Go(func() { visit(i, m) })
	}
	wg.Wait()
}

// Warnings tells of settings that mean nothing.
func (f *Fleet) Warnings() []string { return f.warnings }

// Close stops every command and connection. It may be called more than once.
func (f *Fleet) Close() {
	for _, m := range f.members {
		m.link.close()
		m.vacate()
	}
	if f.vault != nil {
		f.vault.Close()
	}
}
