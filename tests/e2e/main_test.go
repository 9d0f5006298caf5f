// Package e2e tests the built programs against the lab.
package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

// Tests leave this lab's queue as it is. Those that change a queue start their own.
var (
	cluster *lab.Lab
	jobs    lab.Workload
	plugin  *host.Plugin
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if plugin, err = host.Start(); err != nil {
		return err
	}
	defer plugin.Stop()
	if cluster, err = lab.Start(lab.Options{}); err != nil {
		return err
	}
	defer cluster.Stop()
	if jobs, err = cluster.SubmitWorkload(); err != nil {
		return err
	}
	m.Run()
	return nil
}

const (
	mib = 1 << 20
	gib = 1 << 30
)

// object is JSON, or a frame's row with nil for null and times as epochs.
type object = map[string]any

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func startLab(t *testing.T, options lab.Options) *lab.Lab {
	t.Helper()
	l := must(lab.Start(options))(t)
	t.Cleanup(l.Stop)
	return l
}

func startSSH(t *testing.T, conf ...string) *lab.Server {
	t.Helper()
	server := must(cluster.StartSSH(conf...))(t)
	t.Cleanup(server.Stop)
	return server
}

var serial atomic.Int64

func unique(prefix string) string { return fmt.Sprint(prefix, serial.Add(1)) }

func newAccount(t *testing.T, shell string, files map[string]string) *lab.Account {
	t.Helper()
	return must(cluster.AddAccount(unique("user"), shell, files))(t)
}

func newKey(t *testing.T, args ...string) lab.Key {
	t.Helper()
	return must(lab.NewKey(cluster.Path("keys", unique("key")), args...))(t)
}

func with(base object, more ...object) object {
	merged := maps.Clone(base)
	for _, m := range more {
		maps.Copy(merged, m)
	}
	return merged
}

// connect adds a data source with one cluster, alpha.
func connect(server *lab.Server, account *lab.Account, settings ...object) host.Source {
	return connectWith(server, account, map[string]string{"alpha.privateKey": account.PrivateKey}, settings...)
}

func connectWith(server *lab.Server, account *lab.Account, secrets map[string]string, settings ...object) host.Source {
	return plugin.NewSource(object{"clusters": []any{with(server.Cluster("alpha", account), settings...)}}, secrets)
}

func monitor(l *lab.Lab, settings ...object) host.Source {
	return connect(l.SSH, l.Monitor, settings...)
}

var uncached = object{"cacheSeconds": 0}

func frame(t *testing.T, source host.Source, query string, args ...any) *data.Frame {
	t.Helper()
	frames := must(source.Query(t.Context(), fmt.Sprintf(query, args...)))(t)
	require.Len(t, frames, 1)
	return frames[0]
}

func rowsOf(f *data.Frame) []object {
	rows := make([]object, f.Rows())
	for i := range rows {
		rows[i] = object{}
		for _, field := range f.Fields {
			value, known := field.ConcreteAt(i)
			if moment, ok := value.(time.Time); ok {
				value = float64(moment.Unix())
			}
			if !known {
				value = nil
			}
			rows[i][field.Name] = value
		}
	}
	return rows
}

func rows(t *testing.T, source host.Source, query string, args ...any) []object {
	t.Helper()
	return rowsOf(frame(t, source, query, args...))
}

func keyed(t *testing.T, rows []object, key string) map[string]object {
	t.Helper()
	byKey := map[string]object{}
	for _, row := range rows {
		require.NotContains(t, byKey, row[key])
		byKey[row[key].(string)] = row
	}
	return byKey
}

func column(rows []object, name string) []any {
	values := []any{}
	for _, row := range rows {
		values = append(values, row[name])
	}
	return values
}

// expect compares the columns that want names.
func expect(t *testing.T, row, want object) {
	t.Helper()
	require.NotNil(t, row, "no row for %v", want)
	for name, value := range want {
		if n, ok := value.(int); ok {
			value = float64(n)
		}
		assert.Contains(t, row, name)
		assert.Equal(t, value, row[name], "%s of %v", name, row)
	}
}

func notices(f *data.Frame) string {
	var texts []string
	for _, notice := range f.Meta.Notices {
		texts = append(texts, notice.Text)
	}
	return strings.Join(texts, "\n")
}

// workloadSize is how many of the workload's jobs and tasks have not ended.
const workloadSize = 30

// seesWorkload checks the whole way from settings to a right answer.
func seesWorkload(t *testing.T, source host.Source) {
	t.Helper()
	expect(t, rows(t, source, `{"metrics": ["count"]}`)[0], object{"count": workloadSize})
}

func failure(t *testing.T, source host.Source, query string) string {
	t.Helper()
	frames, err := source.Query(t.Context(), query)
	require.Error(t, err)
	assert.Empty(t, frames)
	assert.NotContains(t, err.Error(), "the whole request failed")
	return err.Error()
}

func health(t *testing.T, source host.Source, status backend.HealthStatus) string {
	t.Helper()
	result := must(source.Health(t.Context()))(t)
	assert.Equal(t, status, result.Status, result.Message)
	return result.Message
}

// show returns scontrol's fields of one job or node: numbers, or nil where it has a word.
func show(t *testing.T, l *lab.Lab, kind, id string) object {
	t.Helper()
	fields := object{}
	for word := range strings.FieldsSeq(must(l.Run("scontrol", "--all", "show", kind, id))(t)) {
		key, value, _ := strings.Cut(word, "=")
		if _, seen := fields[key]; seen {
			continue
		}
		fields[key] = nil
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			fields[key] = n
		}
	}
	return fields
}

func eventually(t *testing.T, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 90*time.Second, 100*time.Millisecond)
}

func formatNumber(value any) string { return strconv.FormatFloat(value.(float64), 'f', -1, 64) }

func parseNumber(t *testing.T, text string) float64 {
	t.Helper()
	return must(strconv.ParseFloat(text, 64))(t)
}

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
