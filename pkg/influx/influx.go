// Package influx reads the samples that Slurm's acct_gather_profile/influxdb
// writes, through the API of InfluxDB 1, which InfluxDB 2 has too.
package influx

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"queuescope/pkg/settings"
	"queuescope/pkg/web"
)

// Database is an hpc.Profiler.
type Database struct {
	*web.Client
	name, policy string
}

// New returns a database that has not been asked anything yet.
func New(config settings.Influx) (*Database, error) {
	client, err := web.New("InfluxDB", "Token", config.Server)
	return &Database{client, config.Database, config.RetentionPolicy}, err
}

type series struct {
	Tags    struct{ Job, Step, Task, Host string }
	Values  [][]any
	Partial bool
}

// query runs statements, and returns the series of each. Values go in parameters, never in a statement.
func (d *Database) query(ctx context.Context, statements []string, parameters map[string]string) ([][]series, error) {
	encoded, _ := json.Marshal(parameters) // strings always can be
	form := url.Values{"db": {d.name}, "rp": {d.policy}, "epoch": {"s"}, "q": {strings.Join(statements, ";")}, "params": {string(encoded)}}
	var reply struct {
		Results []struct {
			Series  []series
			Error   string
			Partial bool
		}
	}
	if err := d.Call(ctx, http.MethodPost, "/query", form, &reply); err != nil {
		return nil, err
	}
	var results [][]series
	for _, result := range reply.Results {
		// Of several statements on a database that is missing, InfluxDB 1 says only that it has run none.
		if strings.Contains(result.Error, "not found") || result.Error == "not executed" {
			return nil, fmt.Errorf(`%s says %.200q: check "database" and "retentionPolicy" against acct_gather.conf`, d, result.Error)
		}
		if result.Error != "" {
			return nil, fmt.Errorf("%s says %.200q: ask for fewer jobs or longer steps, or see the server's log", d, result.Error)
		}
		for _, s := range result.Series {
			result.Partial = result.Partial || s.Partial
		}
		if result.Partial {
			return nil, fmt.Errorf("%s sent only part of the answer, because of its max-row-limit: ask for fewer jobs, or longer steps", d)
		}
		results = append(results, result.Series)
	}
	if len(results) != len(statements) {
		return nil, fmt.Errorf(`%s answered %d of %d statements: check "url"`, d, len(results), len(statements))
	}
	return results, nil
}

// Check implements hpc.Store.
func (d *Database) Check(ctx context.Context) (summary string, warnings []string, err error) {
	results, err := d.query(ctx, []string{`SELECT "value" FROM "RSS" LIMIT 1`, `SELECT "RSS" FROM "task" LIMIT 1`}, nil)
	if err != nil {
		return "", nil, err
	}
	if len(results[0])+len(results[1]) == 0 {
		return "InfluxDB answers", []string{"InfluxDB has no samples of tasks yet: set ProfileInfluxDBDefault=Task in acct_gather.conf, or submit with --profile=task"}, nil
	}
	return "InfluxDB has samples", nil, nil
}
