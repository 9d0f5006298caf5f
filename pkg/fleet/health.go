package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
	"queuescope/pkg/remote"
)

// Health is the result of checking every cluster.
type Health struct {
	Clusters []ClusterHealth `json:"clusters"`
	Warnings []string        `json:"warnings,omitempty"` // about the settings
}

// ClusterHealth is the result of checking one cluster.
type ClusterHealth struct {
	Name       string   `json:"name"`
	FailedStep hpc.Step `json:"failedStep,omitempty"`
	// Message tells what to do about the step that failed, or else what was found.
	Message  string               `json:"message"`
	Warnings []string             `json:"warnings,omitempty"`
	HostKey  *remote.HostKeyError `json:"hostKey,omitempty"` // the key that was refused
}

// OK reports whether there are clusters, and all of them answer.
func (h Health) OK() bool {
	return len(h.Clusters) > 0 && !slices.ContainsFunc(h.Clusters, func(c ClusterHealth) bool { return c.FailedStep != "" })
}

// Retry makes the next request ask again for whatever failed. It cuts short the
// pause after a refused login too, but at most once a minute.
func (f *Fleet) Retry() {
	for _, client := range f.clients {
		client.Retry()
	}
	for _, c := range f.Clusters {
		c.ForgetFailures()
	}
}

// Check asks the clusters side by side.
func (f *Fleet) Check(ctx context.Context) Health {
	health := Health{Clusters: make([]ClusterHealth, len(f.Clusters)), Warnings: f.warnings}
	var wg sync.WaitGroup
	for i, c := range f.Clusters {
		wg.Go(func() { health.Clusters[i] = describe(c.Name, c.Check(ctx)) })
	}
	wg.Wait()
	return health
}

func describe(name string, checkup cluster.Checkup) ClusterHealth {
	if err := checkup.Err; err != nil {
		key, _ := errors.AsType[*remote.HostKeyError](err)
		return ClusterHealth{Name: name, FailedStep: hpc.FailedStep(err), Message: err.Error(), HostKey: key}
	}
	found := fmt.Sprintf("%s %s, %s, %s, %s", checkup.Scheduler, checkup.Version,
		counted(checkup.Jobs, "job"), counted(checkup.Nodes, "node"), counted(checkup.Partitions, "partition"))
	return ClusterHealth{Name: name, Warnings: checkup.Warnings, Message: strings.Join(append([]string{found}, checkup.Stores...), "; ")}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
