// Package deploy tests the ways to deploy Queuescope, as far as they run without Docker, systemd and Grafana's server.
package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

var (
	root = host.Root()
	// cluster stands for one's own. Its only job is the held one named jobName.
	cluster *lab.Lab
)

const (
	jobName = "sentinel"
	// awkward is a password that a shell, YAML, systemd and Grafana each might take for more than text.
	awkward = `pa$$ "word" $HOME #\n é`
)

type object = map[string]any

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if cluster, err = lab.Start(lab.Options{NoAccounting: true}); err != nil {
		return err
	}
	defer cluster.Stop()
	if _, err = cluster.Submit("alice", jobName, "true", "--hold"); err != nil {
		return err
	}
	m.Run()
	return nil
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func requireServers(t *testing.T) {
	t.Helper()
	require.NoError(t, lab.Require("prometheus", "prometheus-alertmanager", "nginx", "ansible-core", "openssl", "systemd", "git", "unzip"))
}

var serial atomic.Int64

func unique(prefix string) string { return fmt.Sprint(prefix, serial.Add(1)) }

// folder returns a new one outside the checkout that, unlike t.TempDir, other users can enter.
func folder(t *testing.T) string {
	t.Helper()
	dir := cluster.Path(unique("d"))
	require.NoError(t, os.Mkdir(dir, 0o755))
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(path...)))(t))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func loopback() string { return fmt.Sprint("127.0.0.1:", lab.FreePort()) }

// try runs a program in dir, and returns its standard output. An error has all that it printed.
func try(dir string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(args, " "), err, stdout, stderr.Bytes())
	}
	return string(stdout), err
}

// table runs "queuescope query", which args end in.
func table(t *testing.T, args ...string) (rows []object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(must(try("/", append(args, "-o", "json")...))(t)), &rows))
	return rows
}

func serve(t *testing.T, name string, ready func() error, args ...string) *lab.Daemon {
	t.Helper()
	daemon := must(cluster.StartDaemon(unique(name), nil, ready, args...))(t)
	t.Cleanup(func() {
		daemon.Stop()
		if t.Failed() {
			t.Logf("%s printed:\n%s", name, daemon.Log())
		}
	})
	return daemon
}

// awaitSample waits until Prometheus has an answer to an expression.
func awaitSample(t *testing.T, address, expression string) {
	t.Helper()
	require.NoError(t, lab.Await(expression, func() error {
		samples, err := (&lab.Prometheus{Address: "http://" + address}).Query(expression)
		if err == nil && len(samples) == 0 {
			return os.ErrNotExist
		}
		return err
	}))
}
