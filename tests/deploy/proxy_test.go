package deploy

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"

	"queuescope/tests/lab"
)

// proxy is the playbook's nginx.
type proxy struct {
	address, certificate, key string
	trust                     *tls.Config
}

func newProxy(t *testing.T) proxy {
	t.Helper()
	dir := folder(t)
	p := proxy{loopback(), dir + "/cert.pem", dir + "/key.pem", &tls.Config{RootCAs: x509.NewCertPool()}}
	must(try(dir, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
		"-subj", "/CN=lab", "-addext", "subjectAltName=IP:127.0.0.1", "-out", p.certificate, "-keyout", p.key))(t)
	require.True(t, p.trust.RootCAs.AppendCertsFromPEM([]byte(read(t, p.certificate))))
	return p
}

// start runs nginx with a main file that, like Debian's, includes conf.d.
func (p proxy) start(t *testing.T, prefix string) {
	t.Helper()
	dir := filepath.Dir(p.key)
	text := "daemon off; user www-data; pid nginx.pid; events {} http { access_log off; include " + prefix + "/etc/nginx/conf.d/*.conf;"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		text += fmt.Sprintf("%s_temp_path %[1]s;", kind)
	}
	write(t, dir+"/nginx.conf", text+"}")
	serve(t, "nginx", lab.Listening("tcp", p.address), "env", "-i", "/usr/sbin/nginx", "-e", "stderr", "-p", dir, "-c", dir+"/nginx.conf")
}

// get follows redirects, and returns the status, the last path and the body.
func (p proxy) get(t *testing.T, path, password string) (status int, last, body string) {
	t.Helper()
	request := must(http.NewRequest(http.MethodGet, "https://"+p.address+path, nil))(t)
	if password != "" {
		request.SetBasicAuth("prometheus", password)
	}
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: p.trust, DisableKeepAlives: true}}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close() //nolint:errcheck // nothing was written
	return response.StatusCode, response.Request.URL.Path, string(must(io.ReadAll(response.Body))(t))
}

func (p proxy) guardsPrometheus(t *testing.T) {
	t.Helper()
	const query = "/prometheus/api/v1/query?query=last_over_time(hpc_up[1h])"
	for _, path := range []string{query, "/prometheus/", "/prometheus"} {
		for _, password := range []string{"", "wrong"} {
			status, _, _ := p.get(t, path, password)
			assert.Equal(t, http.StatusUnauthorized, status, path)
		}
	}
	_, _, body := p.get(t, query, awkward)
	assert.Contains(t, body, `"hpc":"alpha"`)
	status, last, _ := p.get(t, "/prometheus", awkward)
	assert.Equal(t, http.StatusOK, status)
	assert.Regexp(t, `^/prometheus/.*graph$`, last)
}

// startGrafanaStandIn returns the port of a server that tells what it was asked, and echoes on Grafana's WebSocket.
func startGrafanaStandIn(t *testing.T) int {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host+r.RequestURI) })
	mux.Handle("/api/live/ws", websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func (p proxy) passesToGrafana(t *testing.T) {
	t.Helper()
	_, _, body := p.get(t, "/d/overview?var-user=a%2Fb", "")
	assert.Equal(t, p.address+"/d/overview?var-user=a%2Fb", body)

	config := must(websocket.NewConfig("wss://"+p.address+"/api/live/ws", "https://"+p.address))(t)
	config.TlsConfig = p.trust
	conn := must(websocket.DialConfig(config))(t)
	defer conn.Close() //nolint:errcheck // the echo has come
	var echo string
	require.NoError(t, websocket.Message.Send(conn, "ping"))
	require.NoError(t, websocket.Message.Receive(conn, &echo))
	assert.Equal(t, "ping", echo)
}
