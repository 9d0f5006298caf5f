package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
	"queuescope/pkg/metrics"
	"queuescope/pkg/settings"
	"queuescope/tests/fake"
)

var slurm = hpc.Site{Scheduler: "slurm", Accounting: true}

func scrape(t testing.TB, target *metrics.Target) string {
	reply := httptest.NewRecorder()
	metrics.Scrape(reply, httptest.NewRequest("GET", "/", nil), []metrics.Source{{Samples: func(ctx context.Context) []prometheus.Metric {
		samples, err := target.Samples(ctx)
		assert.NoError(t, err)
		return samples
	}}}, func(message string, args ...any) { t.Error(message, args) })
	return reply.Body.String()
}

func TestTextsThatBecomeEqualAreOneSeries(t *testing.T) {
	s := &fake.Scheduler{Info: slurm, Queued: []hpc.Job{
		fake.Job("1", hpc.Job{Traits: &hpc.Traits{State: hpc.Pending, Account: "a\xfe"}}), fake.Job("2", hpc.Job{Traits: &hpc.Traits{State: hpc.Pending, Account: "a\xff"}}),
		fake.Job("3", hpc.Job{Traits: &hpc.Traits{State: "BRAND_NEW"}, Name: "\"a\"\n\\"}),
	}}
	text := scrape(t, &metrics.Target{Cluster: s.Cluster(t, "alpha"), Labels: metrics.Labels{HPC: "alpha"}, Tracked: []hpc.JobRef{{Number: 3}}})
	assert.Contains(t, text, "squeue_jobs{hpc=\"alpha\",job_type=\"PENDING\",slurm_group=\"a\uFFFD\"} 2\n")
	assert.Contains(t, text, `job_name="\"a\"\n\\",job_partition="",job_user="",monitoring_id=""} -1`)
	assert.NotContains(t, text, "slurm_job_exit_code")
}

// withoutAccounting is a scheduler whose accounting is down.
type withoutAccounting struct{ *fake.Scheduler }

func (withoutAccounting) AccountedJobs(context.Context, []uint64) (hpc.Listing[hpc.Job], error) {
	return hpc.Listing[hpc.Job]{}, errors.New("slurmdbd is down")
}

func TestTrackedJobsOutliveAccounting(t *testing.T) {
	s := &fake.Scheduler{Info: slurm, Queued: []hpc.Job{
		fake.Job("1", hpc.Job{Traits: &hpc.Traits{State: "TIMEOUT"}, End: hpc.At(time.Now().Add(-time.Hour))}), fake.Job("2", hpc.Job{Traits: &hpc.Traits{State: hpc.Pending}}),
	}}
	config := settings.Default("alpha")
	config.Cache, config.Paced = 0, false
	c := cluster.New(config, func(context.Context) (hpc.Scheduler, error) { return withoutAccounting{s}, nil }, cluster.Stores{})
	defer c.Close()
	target := &metrics.Target{Cluster: c, Tracked: []hpc.JobRef{{Number: 1}, {Number: 2}}, Lookback: 2 * time.Hour}
	scrape(t, target)

	s.Queued = []hpc.Job{fake.Job("2", hpc.Job{Traits: &hpc.Traits{State: hpc.Running}})}
	text := scrape(t, target)
	assert.Regexp(t, `slurm_job_state.*job_id="1".* 18\n`, text)
	assert.Regexp(t, `slurm_job_state.*job_id="2".* 3\n`, text)

	target.Lookback = time.Minute
	assert.NotContains(t, scrape(t, target), `job_id="1"`)
}

func BenchmarkScrape(b *testing.B) {
	s := &fake.Scheduler{Info: slurm, NodeList: make([]hpc.Node, 5000)}
	for i := range 100_000 {
		s.Queued = append(s.Queued, fake.Job(fmt.Sprint(i), hpc.Job{
			Traits: &hpc.Traits{State: hpc.Pending, Account: fmt.Sprint("account", i%200), Partition: fmt.Sprint("partition", i%7), Reason: fmt.Sprint("reason", i%3)}, Eligible: 1,
		}))
	}
	c := s.Cluster(b, "alpha", func(c *settings.Cluster) { c.Cache = time.Hour })
	target := &metrics.Target{Cluster: c}
	scrape(b, target)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			scrape(b, &metrics.Target{Cluster: c})
		}
	})
	b.Run("repeated", func(b *testing.B) {
		for b.Loop() {
			scrape(b, target)
		}
	})
}
