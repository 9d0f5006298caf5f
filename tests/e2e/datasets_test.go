package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// capacity gives the four columns of a resource.
func capacity(prefix string, unit, total, allocated, idle int) object {
	return object{
		prefix + "_total": total * unit, prefix + "_allocated": allocated * unit,
		prefix + "_idle": idle * unit, prefix + "_unavailable": (total - allocated - idle) * unit,
	}
}

func TestNodes(t *testing.T) {
	got := keyed(t, rows(t, monitor(cluster), `{"queryType": "nodes"}`), "node")
	assert.Len(t, got, 6)
	healthy := object{"state": "MIXED", "reason": nil, "reason_time": nil}
	noGPUs := with(capacity("gpus", 1, 0, 0, 0), object{"gpu_type": nil})

	// mpi has 2 CPUs and 2 GiB on each of c1 and c2. Two small jobs run beside it on each.
	shared := with(healthy, noGPUs, capacity("cpus", 1, 8, 4, 4), capacity("memory", mib, 16000, 3048, 12952))
	expect(t, got["c1"], with(shared, object{"partition": "short,long", "features": "intel,ib"}))
	expect(t, got["c2"], with(shared, object{"partition": "short,long,secret", "features": "intel"}))
	expect(t, got["c3"], with(noGPUs, capacity("cpus", 1, 8, 0, 0), capacity("memory", mib, 16000, 0, 0), object{
		"state": "DRAINED", "native_state": "IDLE+DRAIN", "reason": "bad DIMM, State=IDLE [slot 2]", "partition": "short,closed",
	}))
	expect(t, got["d1"], with(capacity("cpus", 1, 8, 0, 0), object{"state": "DOWN", "reason": "no power", "cpu_load": nil, "memory_free": nil, "features": nil}))
	expect(t, got["g1"], with(healthy, capacity("cpus", 1, 16, 6, 10), capacity("gpus", 1, 4, 2, 2), capacity("memory", mib, 64000, 11240, 52760), object{"gpu_type": "a100"}))
	// The suspended job has given back its CPU, but not its memory.
	expect(t, got["g2"], with(healthy, capacity("cpus", 1, 16, 2, 14), capacity("gpus", 1, 3, 1, 2), capacity("memory", mib, 64000, 3500, 60500), object{"gpu_type": "a40,t4"}))

	drained := must(cluster.Run("sinfo", "--noheader", "--nodes=c3", "--format=%H"))(t)
	assert.Equal(t, strings.Fields(drained)[0], formatNumber(got["c3"]["reason_time"]))
	eventually(t, func(c *assert.CollectT) { // the node may report anew between the two looks
		node, says := keyed(t, rows(t, monitor(cluster), `{"queryType": "nodes"}`), "node")["c1"], show(t, cluster, "node", "c1")
		assert.Equal(c, says["CPULoad"], node["cpu_load"])
		assert.InDelta(c, says["FreeMem"].(float64)*mib, node["memory_free"], 0)
	})
}

func TestPartitions(t *testing.T) {
	source := monitor(cluster)
	got := keyed(t, rows(t, source, `{"queryType": "partitions"}`), "partition")
	assert.Len(t, got, 5)
	expect(t, got["short"], with(capacity("cpus", 1, 24, 8, 8), capacity("gpus", 1, 0, 0, 0), capacity("memory", mib, 48000, 6096, 25904), object{
		"state": "UP", "type": nil, "jobs_max": nil, "time_limit": 4 * 3600, "nodes_total": 3, "nodes_unavailable": 1, "jobs_running": 3, "jobs_pending": 19,
	}))
	expect(t, got["long"], object{"time_limit": 7 * 86400, "nodes_total": 3, "nodes_unavailable": 1, "jobs_running": 1, "jobs_pending": 2})
	expect(t, got["gpu"], with(capacity("gpus", 1, 7, 3, 4), object{"time_limit": nil, "nodes_unavailable": 0, "jobs_running": 3, "jobs_pending": 1}))
	expect(t, got["secret"], object{"nodes_total": 1, "cpus_total": 8, "jobs_running": 1, "jobs_pending": 0})
	expect(t, got["closed"], object{"state": "DOWN", "nodes_unavailable": 1, "cpus_idle": 0})

	assert.NotContains(t, frame(t, source, `{"queryType": "partitions", "metrics": ["cpus_idle"]}`).Meta.ExecutedQueryString, "squeue")
	assert.Equal(t, []object{{"sum(cpus_total)": 64.0}}, rows(t, source, `{"queryType": "nodes", "metrics": ["sum(cpus_total)"]}`),
		"a node counts once, whatever its partitions")
}

func TestFairshare(t *testing.T) {
	got := map[string]object{}
	for _, row := range rows(t, monitor(cluster), `{"queryType": "fairshare"}`) {
		user, _ := row["user"].(string)
		got[row["account"].(string)+"|"+user] = row
	}
	alice := cluster.Account("alice").Owner
	expect(t, got["physics|"], object{"shares": 30, "user": nil})
	expect(t, got["biology|"], object{"shares": 10})
	expect(t, got["physics|"+alice], object{"shares": 3})
	assert.InDelta(t, 30.0/41, got["physics|"]["shares_normalized"], 1e-6, "root's own association has the 41st share")

	says := strings.Split(must(cluster.Run("sshare", "-n", "-P", "-U", "-A", "physics", "-u", alice, "-o", "RawUsage,FairShare"))(t), "|")
	require.Len(t, says, 2)
	expect(t, got["physics|"+alice], object{"usage": parseNumber(t, says[0]), "fairshare": parseNumber(t, says[1])})
}

func TestScheduler(t *testing.T) {
	got := rows(t, monitor(cluster), `{"queryType": "scheduler"}`)
	require.Len(t, got, 1)
	version := strings.Fields(must(cluster.Run("scontrol", "--version"))(t))[1]
	expect(t, got[0], object{"hpc": "alpha", "up": 1, "error": nil, "scheduler": "slurm", "version": version, "agent_queue": 0})
	// These change from moment to moment. The parser's own test pins each to its line.
	for _, name := range []string{"cycle_last", "cycle_mean", "backfill_cycle_last", "backfill_cycle_mean"} {
		assert.InDelta(t, 2.5, got[0][name], 2.5, name)
	}
	for _, name := range []string{"threads", "accounting_queue", "backfill_depth_mean"} {
		assert.NotNil(t, got[0][name], name)
	}
}
