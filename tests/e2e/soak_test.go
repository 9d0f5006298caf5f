package e2e

import (
	"context"
	"fmt"
	"math"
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

// footprint is the least that the program held during some time. What leaks raises the least too.
type footprint struct{ heap, goroutines, files int }

func leastFootprint(t *testing.T, span time.Duration) footprint {
	least := footprint{math.MaxInt, math.MaxInt, math.MaxInt}
	for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(time.Second) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		files := len(must(os.ReadDir("/proc/self/fd"))(t))
		least = footprint{min(least.heap, int(stats.HeapAlloc)), min(least.goroutines, runtime.NumGoroutine()), min(least.files, files)}
	}
	return least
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
		with(node.Cluster("pbs", pbs.Account), object{"cacheSeconds": 2}),
	}}
	secrets := map[string]string{"alpha.privateKey": cluster.Monitor.PrivateKey, "pbs.privateKey": pbs.PrivateKey, "vaultToken": must(v.Token("reader", "1h"))(t)}
	var sources [2]atomic.Pointer[host.Source]
	for i := range sources {
		sources[i].Store(new(r.plugin.NewSource(settings, secrets)))
	}

	var answered, refused atomic.Int64
	stopViewers := repeatedly(t, 8, 200*time.Millisecond, func() {
		if view(t, *sources[rand.N(2)].Load()) == nil {
			answered.Add(1)
		} else {
			refused.Add(1)
		}
	})
	faults, next := []func(){
		func() { assert.NoError(t, r.server.Restart()) },
		func() { sources[1].Store(new(sources[1].Load().Saved(settings, secrets))) },
		func() { r.link.silent.Store(true) },
		func() { r.link.silent.Store(false) },
		func() { assert.NoError(t, v.Root.Sys().Seal()) },
		func() { sources[1].Store(new(sources[1].Load().Saved(settings, secrets))) },
		func() { assert.NoError(t, v.Unseal()) },
		func() {}, func() {}, func() {}, func() {}, func() {},
	}, 0
	stopFaults := repeatedly(t, 1, 5*time.Second, func() {
		faults[next%len(faults)]()
		next++
	})

	var tenths [10]footprint
	for i := range tenths {
		tenths[i] = leastFootprint(t, length/10)
		t.Logf("after %s: heap %.1f MiB, %d goroutines, %d files; %d answers, %d errors",
			time.Duration(i+1)*length/10, float64(tenths[i].heap)/mib, tenths[i].goroutines, tenths[i].files, answered.Load(), refused.Load())
	}
	stopFaults()
	stopViewers()
	early, last := tenths[2], tenths[9]
	assert.Less(t, last.heap, early.heap*5/4)
	assert.Less(t, last.goroutines, early.goroutines*5/4)
	assert.Less(t, last.files, early.files*5/4)
	assert.Greater(t, answered.Load(), refused.Load())

	r.link.silent.Store(false)
	require.NoError(t, v.Unseal())
	for i := range sources {
		answers(t, *sources[i].Load(), 2*workloadSize+500)
	}
	r.comesToRest(t, 4)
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
