package e2e

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// link is a proxy whose connections can fall silent: open, but passing nothing.
type link struct {
	address string
	silent  atomic.Bool
}

func newLink(t *testing.T, target string) *link {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	l := &link{address: listener.Addr().String()}
	pass := func(to, from net.Conn) {
		defer to.Close() //nolint:errcheck // either end may have closed it
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if l.silent.Load() {
				<-t.Context().Done()
				return
			}
			if _, errWrite := to.Write(buffer[:n]); err != nil || errWrite != nil {
				return
			}
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", target); err == nil {
				go pass(near, far)
				go pass(far, near)
			}
		}
	}()
	return l
}

func TestConnectionFallsSilentInTheMiddleOfTheOutput(t *testing.T) {
	t.Parallel()
	account, path := withSqueue(t, `[ -e "$HOME/paused" ] && exec "$real" "$@"; "$real" "$@" | head -n 3; echo >"$HOME/paused"; sleep 4321`)
	server := startSSH(t)
	link := newLink(t, server.Address)
	source := connect(server, account, path, uncached, object{"host": link.address, "timeoutSeconds": 8})

	failed := make(chan error)
	go func() {
		_, err := source.Query(t.Context(), `{}`)
		failed <- err
	}()
	eventually(t, func(c *assert.CollectT) { assert.FileExists(c, account.Home+"/paused") })
	link.silent.Store(true)
	require.Error(t, <-failed)
	leavesNothing(t, server)

	link.silent.Store(false)
	eventually(t, func(c *assert.CollectT) {
		frames, err := source.Query(t.Context(), `{}`)
		require.NoError(c, err)
		assert.Equal(c, workloadSize, frames[0].Rows())
	})
}

func TestClusterThatNeverSpeaksLeavesTheOthers(t *testing.T) {
	t.Parallel()
	link := newLink(t, cluster.SSH.Address)
	link.silent.Store(true)
	mute := with(cluster.SSH.Cluster("mute", cluster.Monitor), object{"host": link.address, "timeoutSeconds": 2, "secretsName": "alpha"})
	source := plugin.NewSource(object{"clusters": []any{mute, cluster.SSH.Cluster("alpha", cluster.Monitor)}}, map[string]string{"alpha.privateKey": cluster.Monitor.PrivateKey})

	f := frame(t, source, `{"groupBy": "hpc"}`)
	assert.Equal(t, []object{{"hpc": "alpha", "count": 30.0}}, rowsOf(f))
	assert.Contains(t, notices(f), "mute: "+link.address+" accepted the connection but did not answer in time")
}

func TestEndlessOutputIsRefused(t *testing.T) {
	server := startSSH(t)
	account, path := withSqueue(t, `exec yes`)
	assert.Contains(t, failure(t, connect(server, account, path), `{}`), "is longer than 4 MiB")
	leavesNothing(t, server)
}

func TestStoreThatFails(t *testing.T) {
	for want, reply := range map[string]http.HandlerFunc{
		"429 Too Many Requests: it is overloaded": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"500 Internal Server Error (out of memory)": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": "out of memory"}`, http.StatusInternalServerError)
		},
		"was cut off": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"results": [{"series": [`) },
	} {
		server := httptest.NewServer(reply)
		source := monitor(cluster, object{"elasticsearch": server.URL, "influx": server.URL})
		for _, query := range []string{`"history"`, `"timeline"`, `"profile", "jobIds": ` + jobs["mpi"]} {
			assert.Contains(t, failure(t, source, `{"queryType": `+query+`}`), want)
		}
		seesWorkload(t, source)
		server.Close()
	}
}

func TestStoreBehindAPrivateAuthority(t *testing.T) {
	var authorization atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization.Store(r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, `{"results": [{}, {}]}`)
	}))
	defer server.Close()
	secrets := map[string]string{"alpha.privateKey": cluster.Monitor.PrivateKey, "alpha.influxToken": "token\n"}
	check := func(status backend.HealthStatus) string {
		return health(t, connectWith(cluster.SSH, cluster.Monitor, secrets, object{"influx": server.URL}), status)
	}
	assert.Contains(t, check(backend.HealthStatusError), `give its authority's certificate as "caCert"`)
	assert.Nil(t, authorization.Load())

	secrets["caCert"] = strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), "\n", " ")
	assert.Contains(t, check(backend.HealthStatusOk), "no samples of tasks yet")
	assert.Equal(t, "Token token", authorization.Load())
}
