package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

func testVaultFails(t *testing.T) {
	s := signOn{must(cluster.StartVault(false))(t), must(lab.StartProvider())(t)}
	t.Cleanup(s.Stop)
	t.Cleanup(s.provider.Stop)
	require.NoError(t, s.Trust(s.provider))
	require.NoError(t, s.enrol("monitor", cluster.Monitor))
	r := newRig(t, cluster)
	gate := r.newGate(t, s.Address)
	secrets := map[string]string{"vaultToken": must(s.Token("reader", "1h"))(t), "plain.privateKey": cluster.Monitor.PrivateKey}
	newSource := func() host.Source {
		source := r.plugin.NewSource(object{"vault": gate.url, "clusters": []any{
			r.cluster("shared", cluster.Monitor, patient, object{"credentials": "vault"}),
			r.cluster("own", cluster.Monitor, patient, object{"credentials": "vault-user"}),
			r.cluster("plain", cluster.Monitor, patient),
		}}, secrets)
		source.Header = http.Header{"Authorization": {"Bearer " + s.provider.Token("monitor")}}
		return source
	}
	tokens := func() int {
		return len(must(s.Root.Logical().List("auth/token/accessors"))(t).Data["keys"].([]any))
	}
	before := tokens()
	working := newSource()
	answers(t, working, 3*workloadSize)

	require.NoError(t, s.Root.Sys().Seal())
	assert.Contains(t, health(t, working, backend.HealthStatusOk), "the secret that was read last stays in use")
	answers(t, working, workloadSize, "shared")
	late := newSource()
	assert.Regexp(t, "shared: .* is sealed.*\nown: .* is sealed", failure(t, late, `{"format": "numeric"}`))
	assert.Equal(t, sums{"shared": 0, "own": 0, "plain": 1}, gauges(t, late).by("hpc_up", "hpc"))
	require.NoError(t, s.Unseal())
	answers(t, late, 3*workloadSize)
	assert.NotContains(t, health(t, working, backend.HealthStatusOk), "stays in use")
	r.comesToRest(t, 6)

	var unanswered atomic.Int32
	gate.intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if !strings.HasSuffix(request.URL.Path, "/renew-self") {
			unanswered.Add(1)
		}
		_, _ = io.Copy(io.Discard, request.Body) // only then is the client's leaving noticed
		<-request.Context().Done()
		return true
	})
	late = newSource()
	answers(t, late, workloadSize, "plain")
	assert.Zero(t, unanswered.Load(), "a query of another cluster has nothing to wait for")
	answers(t, working, workloadSize, "shared")
	f := must(late.Query(inTime(t), `{"groupBy": "hpc"}`))(t)[0]
	assert.Equal(t, []object{{"hpc": "plain", "count": 30.0}}, rowsOf(f))
	assert.Regexp(t, "shared: .* cannot be reached.*\nown: .* cannot be reached", notices(f))
	gate.intercept(nil)
	answers(t, late, 3*workloadSize)
	r.comesToRest(t, 9)

	r.plugin.Stop()
	assert.Equal(t, before, tokens(), "the viewers' tokens are revoked")
}
