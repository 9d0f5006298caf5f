package e2e

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/lab"
)

// listings is how often slurmctld says that it has sent all its jobs.
func listings(t *testing.T) float64 {
	t.Helper()
	return parseNumber(t, regexp.MustCompile(`REQUEST_JOB_INFO +\( *\d+\) count:(\d+)`).FindStringSubmatch(must(cluster.Run("sdiag"))(t))[1])
}

func TestManyQueriesCostOneListingAndOneLogin(t *testing.T) {
	must(cluster.Run("squeue"))(t)
	server := startSSH(t)
	source := connect(server, cluster.Monitor, object{"cacheSeconds": 600})
	queries := []string{`{}`, `{"groupBy": ["user"]}`, `{"format": "numeric"}`, `{"queryType": "partitions"}`, `{"jobIds": ["5", "6"]}`}
	before := listings(t)

	var wg sync.WaitGroup
	for range 20 {
		viewer := source
		viewer.Conn, viewer.Role = must(plugin.Dial())(t), "Viewer"
		t.Cleanup(func() { _ = viewer.Conn.Close() })
		wg.Go(func() {
			for i := range 10 {
				frames, err := viewer.Query(t.Context(), queries[i%len(queries)])
				if assert.NoError(t, err) {
					assert.Positive(t, frames[0].Rows())
				}
			}
		})
	}
	wg.Wait()
	assert.InDelta(t, 1, listings(t)-before, 0)
	assert.Equal(t, 1, server.Logins())

	always := connect(server, cluster.Monitor, uncached)
	seesWorkload(t, always)
	seesWorkload(t, always)
	assert.InDelta(t, 3, listings(t)-before, 0)
}

func TestOneCallerLeavingFailsNoOther(t *testing.T) {
	account, path := withSqueue(t, `echo >>"$HOME/started"; until [ -e "$HOME/go" ]; do sleep 0.05; done; exec "$real" "$@"`)
	source := connect(cluster.SSH, account, path)
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan error)
	go func() {
		_, err := source.Query(ctx, `{}`)
		left <- err
	}()
	eventually(t, func(c *assert.CollectT) { assert.FileExists(c, account.Home+"/started") })
	leave()
	require.Error(t, <-left)

	time.AfterFunc(200*time.Millisecond, func() { _, _ = account.Run("touch", account.Home+"/go") })
	seesWorkload(t, source)
	assert.Equal(t, "1", must(account.Run("grep", "-c", "^", account.Home+"/started"))(t))
}

func TestSeveralClusters(t *testing.T) {
	dead := with(cluster.SSH.Cluster("dead", cluster.Monitor), object{"host": fmt.Sprintf("127.0.0.1:%d", lab.FreePort())})
	key := cluster.Monitor.PrivateKey
	source := plugin.NewSource(
		object{"clusters": []any{cluster.SSH.Cluster("alpha", cluster.Monitor), dead, cluster.SSH.Cluster("beta", cluster.Monitor), object{"name": "unset"}}},
		map[string]string{"alpha.privateKey": key, "beta.privateKey": key, "dead.privateKey": key})

	f := frame(t, source, `{"metrics": ["count"]}`)
	assert.Equal(t, []object{{"count": 2.0 * workloadSize}}, rowsOf(f))
	assert.Contains(t, notices(f), "dead: cannot connect to 127.0.0.1:")
	assert.Contains(t, notices(f), `unset: "host" is missing`)
	assert.Contains(t, f.Meta.ExecutedQueryString, "beta: squeue")

	f = frame(t, source, `{"format": "numeric", "groupBy": ["hpc"]}`)
	assert.Equal(t, data.FrameTypeNumericLong, f.Meta.Type)
	assert.Equal(t, []object{{"hpc": "alpha", "value": 30.0}, {"hpc": "beta", "value": 30.0}}, rowsOf(f))
	assert.Contains(t, failure(t, source, `{"format": "numeric"}`), "dead: cannot connect", "a total is never partial")
	assert.Equal(t, []object{{"value": 60.0}}, rows(t, source, `{"format": "numeric", "hpc": ["alpha", "beta"]}`))
	assert.Equal(t, []any{1.0, 0.0, 1.0, 0.0}, column(rows(t, source, `{"queryType": "scheduler", "metrics": ["up"], "format": "numeric"}`), "value"))

	series := must(source.Query(t.Context(), `{"format": "timeseries", "groupBy": ["hpc"], "metrics": ["sum(gpus)"]}`))(t)
	require.Len(t, series, 2)
	assert.Equal(t, data.Labels{"hpc": "beta"}, series[1].Fields[1].Labels)
	expect(t, rowsOf(series[1])[0], object{"sum(gpus)": 7})

	message := health(t, source, backend.HealthStatusError)
	assert.Regexp(t, `alpha: slurm \d+\.\d+\S*, 30 jobs, 6 nodes, 5 partitions`, message)
	assert.Contains(t, message, "dead: the connection step failed")
	assert.Contains(t, message, "unset: the settings step failed")
}

func TestABadQueryLeavesTheOthersInItsRequest(t *testing.T) {
	response := must(monitor(cluster).QueryData(t.Context(),
		backend.DataQuery{RefID: "A", JSON: []byte(`{"metrics": ["cpu"]}`)},
		backend.DataQuery{RefID: "B", QueryType: "nodes", JSON: []byte(`{"newField": 1}`)},
	))(t)
	require.ErrorContains(t, response.Responses["A"].Error, `the nearest is "cpus"`)
	assert.Equal(t, backend.StatusBadRequest, response.Responses["A"].Status)
	assert.Equal(t, backend.ErrorSourceDownstream, response.Responses["A"].ErrorSource)
	assert.Equal(t, 6, response.Responses["B"].Frames[0].Rows())
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	source := plugin.NewSource(object{"clusters": object{
		"name": " alpha ", "host": " ssh://monitor@127.0.0.1 ", "port": fmt.Sprint(cluster.SSH.Port), "hostKeys": []string{cluster.SSH.HostKey.Public},
		"scheduler": "Slurm", "credentials": "SETTINGS", "authMethod": " KeyPair", "path": "/usr/bin", "cacheSeconds": "5", "timeout": 9,
	}}, map[string]string{"alpha.privateKey": cluster.Monitor.PrivateKey, "alpha.password": ""})
	seesWorkload(t, source)
	assert.Contains(t, health(t, source, backend.HealthStatusOk), `the unknown key "timeout" is ignored; the nearest known one is "timeoutSeconds"`)

	assert.Contains(t, health(t, plugin.NewSource(object{}, nil), backend.HealthStatusError), "There is no cluster yet")
	assert.Contains(t, failure(t, plugin.NewSource(object{"clusters": "alpha"}, nil), `{}`), `each entry of "clusters" must be an object`)
}
