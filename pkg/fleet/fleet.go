// Package fleet turns settings into clusters. It is the only place that wires
// schedulers, transports and secrets together.
package fleet

import (
	"context"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
	"queuescope/pkg/remote"
	"queuescope/pkg/settings"
	"queuescope/pkg/shell"
)

// Fleet is a data source's clusters. Close it after use.
type Fleet struct {
	Clusters []*cluster.Cluster

	clients  []*remote.Client
	stores   []interface{ Close() }
	warnings []string
}

// New connects to nothing yet. A cluster whose settings are wrong is there all
// the same, and answers with what is wrong.
func New(s settings.Settings) *Fleet {
	f := &Fleet{warnings: s.Warnings}
	for _, config := range s.Clusters {
		ssh, err := sshConfig(config)
		if err != nil {
			f.addBroken(config.Name, err)
			continue
		}
		f.AddRemote(config, ssh)
	}
	return f
}

func (f *Fleet) addBroken(name string, err error) {
	f.Clusters = append(f.Clusters, cluster.New(settings.Default(name), func(context.Context) (hpc.Scheduler, error) {
		return nil, hpc.StepSettings.Errorf("%w", err)
	}, cluster.Stores{}))
}

// AddRemote adds a cluster that is reached as ssh says.
func (f *Fleet) AddRemote(config settings.Cluster, ssh remote.Config) {
	client := remote.New(ssh)
	f.clients = append(f.clients, client)
	config.Login.User = ssh.Login.User
	f.Add(config, client)
}

// Add adds a cluster that is reached through transport.
func (f *Fleet) Add(config settings.Cluster, transport hpc.Transport) {
	stores, err := f.openStores(config)
	if err != nil {
		f.addBroken(config.Name, err)
		return
	}
	runner := &shell.Runner{Transport: transport, Modules: config.Modules, Path: config.Path}
	f.Clusters = append(f.Clusters, cluster.New(config, func(ctx context.Context) (hpc.Scheduler, error) {
		return detect(ctx, runner, config)
	}, stores))
}

// Close stops every command and connection. It may be called more than once.
func (f *Fleet) Close() {
	for _, c := range f.Clusters {
		c.Close()
	}
	for _, client := range f.clients {
		client.Close()
	}
	for _, store := range f.stores {
		store.Close()
	}
}
