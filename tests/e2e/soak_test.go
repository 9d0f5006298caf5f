package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
	"queuescope/tests/replay"
)

// footprint is what the program holds while nothing is asked.
type footprint struct{ heap, goroutines, files int }

func measureFootprint(t *testing.T) footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool is emptied by the second
	runtime.ReadMemStats(&stats)
	return footprint{int(stats.HeapAlloc), runtime.NumGoroutine(), len(must(os.ReadDir("/proc/self/fd"))(t))}
}

// TestSoak is run as docs/limits.md says. One data source lasts for all of it, and
// the other's settings are saved again and again.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("QUEUESCOPE_SOAK"))
	if err != nil {
		t.Skip("set QUEUESCOPE_SOAK to a time, such as 10m")
	}
	v := must(cluster.StartVault(false))(t)
	t.Cleanup(v.Stop)
	require.NoError(t, v.Put("monitor", object{"private_key": cluster.Monitor.PrivateKey}))
	node := must(pbsLoginNode())(t)
	pbs := must(node.AddAccount(unique("pbs"), replay.Grown(replay.OpenPBS, 500, 0)))(t)
	r := newRig(t, cluster)
	brisk := object{"cacheSeconds": 2, "trackJobs": []string{jobs["sweep"], jobs["done"]}}
	settings := object{"vault": v.Address, "clusters": []any{
		r.cluster("alpha", cluster.Monitor, brisk), r.cluster("beta", cluster.Monitor, brisk, object{"credentials": "vault"}),
		r.cluster("pbs", pbs.Account, object{"cacheSeconds": 2, "scheduler": "pbs"}),
	}}
	secrets := map[string]string{"alpha.privateKey": cluster.Monitor.PrivateKey, "pbs.privateKey": pbs.PrivateKey, "vaultToken": must(v.Token("reader", "1h"))(t)}
	var sources [2]atomic.Pointer[host.Source]
	for i := range sources {
		sources[i].Store(new(r.plugin.NewSource(settings, secrets)))
	}

	save := func() { sources[1].Store(new(sources[1].Load().Saved(settings, secrets))) }
	calm := func() {}
	faults := []func(){
		calm, func() { assert.NoError(t, r.server.Restart()) }, save,
		func() { r.link.silent.Store(true) }, func() { r.link.silent.Store(false) },
		func() { assert.NoError(t, v.Root.Sys().Seal()) }, save, func() { assert.NoError(t, v.Unseal()) }, calm, calm, calm, calm,
	}
	var (
		rounds            [10]footprint
		answered, refused atomic.Int64
	)
	for i := range rounds {
		stop := repeatedly(t, 8, 200*time.Millisecond, func() {
			if view(t, *sources[rand.N(2)].Load()) == nil {
				answered.Add(1)
			} else {
				refused.Add(1)
			}
		})
		for _, fault := range faults {
			fault()
			time.Sleep(length / time.Duration(len(rounds)*len(faults)))
		}
		stop()
		for i := range sources {
			answers(t, *sources[i].Load(), 2*workloadSize+500)
		}
		r.comesToRest(t, 6)
		rounds[i] = measureFootprint(t)
		t.Logf("round %d: heap %.1f MiB, %d goroutines, %d files; %d answers, %d errors",
			i+1, float64(rounds[i].heap)/mib, rounds[i].goroutines, rounds[i].files, answered.Load(), refused.Load())
	}
	early, last := rounds[1], rounds[9]
	assert.Less(t, last.heap, early.heap*11/10)
	assert.Less(t, last.goroutines, early.goroutines*5/4)
	assert.Less(t, last.files, early.files*5/4)
	assert.Greater(t, answered.Load(), refused.Load())
}

// view makes one of the calls that people do. Any count that comes back must be right.
func view(t *testing.T, source host.Source) error {
	ctx, leave := context.WithTimeout(t.Context(), rand.N(4*time.Second)) // many a viewer does not wait
	defer leave()
	queries := []string{
		`{}`, `{"queryType": "nodes"}`, `{"queryType": "partitions"}`, `{"queryType": "scheduler"}`, `{"queryType": "timeline", "groupBy": "account"}`,
		`{"queryType": "history", "metrics": "max_rss"}`, fmt.Sprintf(`{"jobIds": %d}`, 1+rand.N(20)),
	}
	var err error
	switch n := rand.N(len(queries) + 4); n - len(queries) {
	case 0:
		_, err = source.Health(ctx)
	case 1:
		_, err = source.Resource(ctx, "GET", "metrics")
	case 2, 3:
		frames, err := source.Query(ctx, `{"groupBy": "hpc"}`)
		if err != nil {
			return err
		}
		for _, row := range rowsOf(frames[0]) {
			assert.Equal(t, object{"alpha": 30.0, "beta": 30.0, "pbs": 500.0}[row["hpc"].(string)], row["count"], row)
		}
	default:
		_, err = source.Query(ctx, queries[n])
	}
	return err
}
