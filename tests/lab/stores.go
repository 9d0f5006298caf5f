package lab

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Stores are the servers that Slurm itself writes its history to.
type Stores struct {
	// OpenSearch and Influx are their addresses, such as http://127.0.0.1:9200.
	OpenSearch, Influx string
}

// As on a cluster deployed with Juju, the index and the database are named after the cluster.
const (
	InfluxUser     = "slurm"
	InfluxPassword = "influx-hunter2"
)

// Settings returns the entries that point a data source's cluster at the stores.
func (s Stores) Settings() map[string]any {
	return map[string]any{
		"elasticsearch": map[string]any{"url": s.OpenSearch + "/lab/_doc", "cluster": "lab"},
		"influx":        map[string]any{"url": s.Influx, "database": "lab", "user": InfluxUser},
	}
}

// StartStores starts empty stores. Options.Stores does so, and has Slurm write to them.
func (l *Lab) StartStores() error {
	return errors.Join(l.StartInflux(), l.startOpenSearch())
}

// empty waits for the stores, and drops what an earlier lab wrote, since job ids start at 1 again.
func (s Stores) empty() error {
	return Await("the stores", func() error {
		for _, statement := range []string{"DROP+DATABASE+lab", "CREATE+DATABASE+lab"} {
			if _, err := s.ToInflux("/query?q="+statement, ""); err != nil {
				return err
			}
		}
		_, err := Send(http.MethodDelete, s.OpenSearch+"/lab?ignore_unavailable=true", "")
		return err
	})
}

func (l *Lab) setUpStores() error {
	var err error
	switch {
	case l.options.Stores:
		err = l.StartStores()
	case l.options.WriteTo != Stores{}:
		l.Stores = l.options.WriteTo
		err = l.empty()
	default:
		return nil
	}
	if err := errors.Join(err, InstallStorePlugins()); err != nil {
		return err
	}
	l.options.Conf = append([]string{
		"JobCompType=jobcomp/elasticsearch",
		"JobCompLoc=" + l.OpenSearch + "/lab/_doc",
		"AcctGatherProfileType=acct_gather_profile/influxdb",
		"JobAcctGatherFrequency=task=1",
	}, l.options.Conf...)
	return l.write("acct_gather.conf", fmt.Sprintf(`ProfileInfluxDBHost=%s
ProfileInfluxDBDatabase=lab
ProfileInfluxDBRTPolicy=autogen
ProfileInfluxDBDefault=Task
ProfileInfluxDBUser=%s
ProfileInfluxDBPass=%s
`, l.Influx, InfluxUser, InfluxPassword), 0o644)
}

// StartInflux starts InfluxDB without OpenSearch, which is slow to start.
func (l *Lab) StartInflux() error {
	if err := Require("influxdb"); err != nil {
		return err
	}
	address := fmt.Sprintf("127.0.0.1:%d", FreePort())
	l.Influx = "http://" + address
	err := l.write("influxdb.conf", fmt.Sprintf(`reporting-enabled = false
reporting-disabled = true
bind-address = "127.0.0.1:%[1]d"
[meta]
dir = "%[2]s/meta"
[data]
dir = "%[2]s/data"
wal-dir = "%[2]s/wal"
[monitor]
store-enabled = false
[http]
bind-address = "%[3]s"
auth-enabled = true
`, FreePort(), l.Path("influxdb"), address), 0o644)
	if err != nil {
		return err
	}
	if _, err := l.StartDaemon("influxd", nil, Listening("tcp", address), "influxd", "-config", l.Path("influxdb.conf")); err != nil {
		return err
	}
	for _, statement := range []string{"CREATE+USER+" + InfluxUser + "+WITH+PASSWORD+'" + InfluxPassword + "'+WITH+ALL+PRIVILEGES", "CREATE+DATABASE+lab"} {
		if _, err := l.ToInflux("/query?q="+statement, ""); err != nil {
			return err
		}
	}
	return nil
}

// ToInflux posts to InfluxDB as its administrator.
func (s Stores) ToInflux(path, body string) (string, error) {
	return Send(http.MethodPost, strings.Replace(s.Influx, "//", "//"+InfluxUser+":"+InfluxPassword+"@", 1)+path, body)
}

func (l *Lab) startOpenSearch() error {
	prefix, err := RequireConda("opensearch")
	if err != nil {
		return err
	}
	home, dir, port := filepath.Join(prefix, "libexec", "opensearch"), l.Path("opensearch"), FreePort()
	l.OpenSearch = fmt.Sprintf("http://127.0.0.1:%d", port)
	jvm, errJVM := os.ReadFile(filepath.Join(home, "config", "jvm.options"))
	logging, errLogging := os.ReadFile(filepath.Join(home, "config", "log4j2.properties"))
	err = errors.Join(errJVM, errLogging,
		os.MkdirAll(filepath.Join(home, "plugins"), 0o755), // the package lacks this empty folder
		l.write("opensearch/jvm.options", strings.ReplaceAll(string(jvm), "logs/", dir+"/"), 0o644),
		l.write("opensearch/log4j2.properties", string(logging), 0o644),
		l.write("opensearch/opensearch.yml", fmt.Sprintf(`network.host: 127.0.0.1
http.port: %d
transport.port: %d
discovery.type: single-node
path.data: %[3]s/data
path.logs: %[3]s
cluster.routing.allocation.disk.threshold_enabled: false
`, port, FreePort(), dir), 0o644))
	args := []string{filepath.Join(home, "bin", "opensearch")}
	if IsRoot() { // which OpenSearch refuses to run as
		err = errors.Join(err, os.Chown(dir, 65534, 65534))
		args = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, args...)
	}
	if err != nil {
		return err
	}
	env := []string{"OPENSEARCH_JAVA_HOME=" + filepath.Join(prefix, "lib", "jvm"), "OPENSEARCH_PATH_CONF=" + dir, "OPENSEARCH_TMPDIR=" + dir, "LD_PRELOAD="}
	_, err = l.StartDaemon("opensearch", env, func() error {
		_, err := Send(http.MethodGet, l.OpenSearch+"/_cluster/health?wait_for_status=yellow", "")
		return err
	}, args...)
	return err
}

// Send makes an HTTP request to one of the lab's servers, and returns the reply.
func Send(method, url, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %.500s", response.Status, reply)
	}
	return string(reply), err
}
