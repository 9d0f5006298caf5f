package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
	"queuescope/tests/lab"
	"queuescope/tests/replay"
)

func scrapeText(t *testing.T, source host.Source, url string) string {
	t.Helper()
	if source.Header == nil {
		source.Header = http.Header{scrapeTimeout: {"60"}}
	}
	response := must(source.Resource(t.Context(), "GET", url))(t)
	require.Equal(t, 200, response.Status, string(response.Body))
	return string(response.Body)
}

func gauges(t *testing.T, source host.Source) scraped {
	t.Helper()
	return parseScrape(t, scrapeText(t, source, "metrics"))
}

// countLines counts the lines that one of the lab's commands prints.
func countLines(t *testing.T, args ...string) sums {
	t.Helper()
	counts := sums{}
	for line := range strings.Lines(must(cluster.Run(args...))(t)) {
		counts[strings.TrimSpace(line)]++
	}
	return counts
}

func queueBy(t *testing.T, states, format string) sums {
	t.Helper()
	return countLines(t, "squeue", "--all", "--array", "--noheader", "--states="+states, "--format="+format)
}

func TestPrometheusScrapesBothRoutes(t *testing.T) {
	tracked := []string{}
	for _, name := range lab.AwkwardNames {
		tracked = append(tracked, jobs[name])
	}
	source := monitor(cluster, object{"trackJobs": tracked})
	// This stands in for Grafana, which passes a resource's headers and body through.
	const route = "/api/datasources/uid/hpc/resources/"
	grafana := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := source
		call.Header = r.Header
		response, err := call.Resource(r.Context(), r.Method, strings.TrimPrefix(r.RequestURI, route))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		maps.Copy(w.Header(), response.Headers)
		w.WriteHeader(response.Status)
		_, _ = w.Write(response.Body)
	}))
	t.Cleanup(grafana.Close)
	prometheus := must(cluster.StartPrometheus(fmt.Sprintf(`
global: {scrape_interval: 2s}
scrape_configs:
  - {job_name: plugin, metrics_path: %smetrics, params: {hpc: [alpha]}, static_configs: [{targets: [%q]}]}
  - {job_name: serve, static_configs: [{targets: [%q]}]}
`, route, grafana.Listener.Addr(), serve(t, nil, "-config", configFile(t, source)).address)))(t)
	t.Cleanup(prometheus.Stop)

	pending := queueBy(t, "PENDING", "%a")
	require.Len(t, pending, 2)
	for _, job := range []string{"plugin", "serve"} {
		eventually(t, func(c *assert.CollectT) {
			samples, err := prometheus.Query(`sum by (slurm_group) (squeue_jobs{job_type="PENDING", job="` + job + `"})`)
			require.NoError(c, err)
			assert.Equal(c, pending, scraped{"": samples}.by("", "slurm_group"))

			samples, err = prometheus.Query(`slurm_job_state{job="` + job + `"}`)
			require.NoError(c, err)
			want := sums{}
			for _, name := range lab.AwkwardNames {
				want[jobs[name]+" "+strings.ToValidUTF8(name, "\uFFFD")] = 5
			}
			assert.Equal(c, want, scraped{"": samples}.by("", "job_id", "job_name"))
		})
	}
}

func TestGaugesAgreeWithSlurm(t *testing.T) {
	source := monitor(cluster, object{"trackJobs": []string{jobs["train"], jobs["broken"], jobs["killed"], jobs["sweep"], "999999"}})
	text := scrapeText(t, source, "metrics")
	got := parseScrape(t, text)

	const active = "PENDING,RUNNING,SUSPENDED"
	assert.Equal(t, queueBy(t, active, "%T"), got.by("hpc_jobs", "state"))
	assert.Equal(t, queueBy(t, active, "%a %T"), got.by("hpc_account_jobs", "account", "state"))
	assert.Equal(t, queueBy(t, active, "%a %T"), got.by("squeue_jobs", "slurm_group", "job_type"))
	assert.Equal(t, got.by("hpc_jobs", "state")["PENDING"], got.by("hpc_jobs_pending")[""])
	reasons := queueBy(t, "PENDING", "%r")
	assert.Subset(t, got.by("hpc_jobs_pending", "reason"), sums{"Dependency": reasons["Dependency"], "BeginTime": reasons["BeginTime"]})
	assert.Subset(t, got.by("hpc_partition_jobs", "partition", "state"), sums{"closed RUNNING": 0, "closed PENDING": 0, "long PENDING": 2, "secret RUNNING": 1})
	assert.Contains(t, got.by("hpc_partition_oldest_wait_seconds", "partition"), "long")
	assert.NotContains(t, got.by("hpc_partition_oldest_wait_seconds", "partition"), "closed")

	// These follow from the lab's slurm.conf and its workload.
	assert.Equal(t, sums{"": 6}, got.by("hpc_nodes"))
	assert.Equal(t, sums{"": 4*8 + 2*16}, got.by("hpc_cpus"))
	assert.Equal(t, sums{"": (4*16000 + 2*64000) * mib}, got.by("hpc_memory_bytes"))
	assert.Equal(t, sums{
		"a100 allocated": 2, "a100 idle": 2, "a100 unavailable": 0, "t4 allocated": 1, "t4 idle": 1, "t4 unavailable": 0,
		"a40 allocated": 0, "a40 idle": 1, "a40 unavailable": 0,
	}, got.by("hpc_gpus", "gpu_type", "state"))
	assert.Equal(t, sums{"short": 0, "long": 0, "gpu": 0, "secret": 0, "closed": 1}, got.by("slurm_partition_availability", "queue_name"))
	assert.Equal(t, sums{"short": 24, "long": 24, "gpu": 32, "secret": 8, "closed": 8}, got.by("slurm_partition_cores_total", "partition"))
	assert.Equal(t, got["slurm_partition_cores_alloc"], got["slurm_partition_cores_allocated"])
	assert.Positive(t, got.by("hpc_scheduler_threads")[""])

	sweep := jobs["sweep"] + "_"
	assert.Equal(t, sums{
		jobs["train"]: 3, jobs["broken"]: 22, jobs["killed"]: 22, sweep + "1": 3, sweep + "2": 3, sweep + "3": 5, sweep + "4": 5, sweep + "5": 5,
	}, got.by("slurm_job_state", "job_id"))
	assert.Equal(t, sums{"broken": 3, "killed": 0}, got.by("slurm_job_exit_code", "job_name"))
	assert.Equal(t, sums{"broken": 0, "killed": 9}, got.by("slurm_job_exit_signal", "job_name"))
	assert.Subset(t, got.by("slurm_job_memory_allocated", "hpc", "monitoring_id", "deployment_label", "job_name"),
		sums{"alpha " + source.Settings.UID + " HPC train": 10 * gib})

	require.NoError(t, lab.RequirePromtool())
	promtool := exec.Command("promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(strings.Join(regexp.MustCompile(`(?m)^(# \w+ )?(hpc|squeue)_.*\n`).FindAllString(text, -1), ""))
	complaints, err := promtool.CombinedOutput()
	require.NoError(t, err, string(complaints))
	assert.Empty(t, complaints)
}

// The file's values can be checked against the recording's truth.md.
func TestWholeScrape(t *testing.T) {
	source, _ := replaying(t, replay.Load(replay.Torque, "plain"), object{"trackJobs": "1, 3, 10, 11"})
	source.Settings.UID = "hpc"
	var kept []string
	for line := range strings.Lines(scrapeText(t, source, "metrics")) {
		// Help is in the reference, and times differ from run to run.
		if !regexp.MustCompile(`^(#|hpc_command_duration|hpc_snapshot_age)`).MatchString(line) {
			kept = append(kept, line)
		}
	}
	assert.Equal(t, string(must(os.ReadFile("testdata/torque.prom"))(t)), strings.Join(kept, ""))
}

func TestSeriesGoWithTheirSubject(t *testing.T) {
	source, account := replaying(t, replay.Load(replay.OpenPBS, "plain"), uncached, object{"trackJobs": "8"})
	got := gauges(t, source)
	assert.Subset(t, got.by("squeue_jobs", "slurm_group", "job_type"), sums{"proj-a RUNNING": 1})
	assert.Equal(t, sums{"8": 2}, got.by("pbs_job_state", "job_id"))

	require.NoError(t, account.Play(replay.Load(replay.OpenPBS, "plain", "empty")))
	got = gauges(t, source)
	assert.Equal(t, sums{"PENDING": 0, "RUNNING": 0}, got.by("hpc_jobs", "state"))
	for _, gone := range []string{"squeue_jobs", "hpc_account_jobs", "hpc_jobs_pending", "pbs_job_state"} {
		assert.NotContains(t, got, gone)
	}

	// Panels would now get the last snapshot.
	require.NoError(t, account.Play(replay.Load(replay.OpenPBS, "plain", "server_down")))
	assert.Equal(t, scraped{"hpc_up": {{Labels: map[string]string{"hpc": "alpha"}}}}, gauges(t, source))
}

func TestSilentClusterHoldsUpNoOther(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = silent.Close() })
	go func() {
		if conn, err := silent.Accept(); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	// Were the scraper's timeout ignored, the test would hang for the cluster's.
	source := plugin.NewSource(object{"clusters": []any{
		with(cluster.SSH.Cluster("alpha", cluster.Monitor), object{"cacheSeconds": 3600}),
		with(cluster.SSH.Cluster("slow", cluster.Monitor), object{"host": silent.Addr().String(), "timeoutSeconds": 3600, "secretsName": "alpha"}),
	}}, map[string]string{"alpha.privateKey": cluster.Monitor.PrivateKey})
	assert.Equal(t, sums{"alpha": 1}, parseScrape(t, scrapeText(t, source, "metrics?hpc=alpha")).by("hpc_up", "hpc"))
	assert.Equal(t, 404, must(source.Resource(t.Context(), "GET", "metrics?hpc=beta"))(t).Status)

	source.Header = http.Header{scrapeTimeout: {"2"}}
	text := scrapeText(t, source, "metrics")
	assert.Equal(t, sums{"alpha": 1, "slow": 0}, parseScrape(t, text).by("hpc_up", "hpc"))
	assert.Equal(t, 1, strings.Count(text, `hpc="slow"`))
}

// spiedAccount returns an account whose calls of Slurm's commands are counted.
func spiedAccount(t *testing.T) (*lab.Account, func() sums) {
	t.Helper()
	files := map[string]string{".profile": "PATH=$HOME/spy:$PATH\n"}
	commands := []string{"squeue", "sacct", "scontrol", "sdiag", "sstat"}
	for _, name := range commands {
		files["spy/"+name] = fmt.Sprintf("#!/bin/sh\necho %s >>$HOME/calls\nexec %s/bin/%[1]s \"$@\"\n", name, lab.SlurmPrefix())
	}
	account := newAccount(t, "bash", files)
	for _, name := range commands {
		require.NoError(t, os.Chmod(account.Home+"/spy/"+name, 0o755))
	}
	return account, func() sums { return countLines(t, "cat", account.Home+"/calls") }
}

func TestTenScrapersCostWhatOneDoes(t *testing.T) {
	cost := func(scrapers int) sums {
		account, calls := spiedAccount(t)
		source := connect(cluster.SSH, account, object{"cacheSeconds": 3600, "trackJobs": []string{jobs["done"], jobs["mpi"]}})
		var wg sync.WaitGroup
		for range scrapers {
			wg.Go(func() { assert.Len(t, gauges(t, source)["slurm_job_state"], 2) })
		}
		wg.Wait()
		seesWorkload(t, source)
		counted := gauges(t, source).by("hpc_commands_total", "command")
		assert.Equal(t, calls(), counted)
		assert.Subset(t, slices.Collect(maps.Keys(counted)), []string{"squeue", "sacct", "scontrol"})
		return calls()
	}
	assert.Equal(t, cost(1), cost(10))
}
