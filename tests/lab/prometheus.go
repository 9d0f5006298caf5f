package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
)

// Prometheus is a real Prometheus.
type Prometheus struct {
	*Daemon
	Address string // such as http://127.0.0.1:9090
}

// StartPrometheus starts another one, with the text of its prometheus.yml.
func (l *Lab) StartPrometheus(config string) (*Prometheus, error) {
	if err := Require("prometheus"); err != nil {
		return nil, err
	}
	port := FreePort()
	name, address := "prometheus-"+strconv.Itoa(port), fmt.Sprintf("127.0.0.1:%d", port)
	if err := l.write(name+".yml", config, 0o600); err != nil {
		return nil, err
	}
	p := &Prometheus{Address: "http://" + address}
	ready := func() error {
		_, err := p.Query("1 * up")
		return err
	}
	var err error
	p.Daemon, err = l.StartDaemon(name, nil, ready,
		"prometheus", "--config.file="+l.Path(name+".yml"), "--storage.tsdb.path="+l.Path(name), "--web.listen-address="+address)
	return p, err
}

// RequirePromtool installs promtool, which older releases of Debian have in the package prometheus.
func RequirePromtool() error {
	if err := Require("prometheus"); err != nil || program("promtool") != "promtool" {
		return err
	}
	return Require("promtool")
}

// Sample is a series at one moment.
type Sample struct {
	Labels map[string]string
	Value  float64
}

// Query evaluates an expression now.
func (p *Prometheus) Query(expression string) ([]Sample, error) {
	response, err := http.PostForm(p.Address+"/api/v1/query", url.Values{"query": {expression}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // nothing was written
	var reply struct {
		Error string
		Data  struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Error != "" {
		return nil, fmt.Errorf("%s: %s %s", expression, response.Status, reply.Error)
	}
	var samples []Sample
	for _, result := range reply.Data.Result {
		value, err := strconv.ParseFloat(fmt.Sprint(result.Value[1]), 64)
		if err != nil {
			return nil, err
		}
		samples = append(samples, Sample{result.Metric, value})
	}
	return samples, nil
}
