package e2e

import (
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/replay"
)

// before is the time range that ends at a recording's moment.
func before(r replay.Recording, length time.Duration) backend.TimeRange {
	end := time.Unix(int64(r.Now), 0)
	return backend.TimeRange{From: end.Add(-length), To: end}
}

func TestPBSHistory(t *testing.T) {
	eachPBS(t, func(t *testing.T, truth pbsTruth) {
		recording := replay.Load(truth.server, "awkward")
		source, _ := replaying(t, recording)
		source.Range = before(recording, time.Hour)
		f := frame(t, source, `{"queryType": "history"}`)
		expectAll(t, rowsOf(f), "job_id", truth.ended)
		assert.Empty(t, notices(f))
		expectAll(t, rows(t, source, `{"queryType": "history", "groupBy": ["state"]}`), "state",
			map[string]object{"COMPLETED": {"count": 4}, "FAILED": {"count": 3}, "CANCELLED": {"count": 3}, "TIMEOUT": {"count": 1}})
		expect(t, rows(t, source, `{"queryType": "history", "jobIds": ["0"], "metrics": ["max_vmem"]}`)[0], object{"max_vmem": 11632 * kib})

		source.Range.From = time.Unix(int64(truth.ended["17[1]"]["end_time"].(int)), 0)
		assert.Equal(t, []any{"17[1]"}, column(rows(t, source, `{"queryType": "history"}`), "job_id"))
	})
}

func TestPBSTimeline(t *testing.T) {
	eachPBS(t, func(t *testing.T, truth pbsTruth) {
		recording := replay.Load(truth.server, "plain")
		source, _ := replaying(t, recording)
		source.Range = before(recording, time.Hour)

		started, cpuSeconds := 0, 0
		for _, job := range overlay(truth.active, truth.ended) {
			start, ran := job["start_time"].(int)
			elapsed, ended := job["elapsed"].(int)
			if !ended {
				elapsed = int(recording.Now) - start
			}
			if ran && job["name"] != "suspended" { // when it was suspended is not recorded
				started, cpuSeconds = started+1, cpuSeconds+elapsed*job["cpus"].(int)
			}
		}
		total := rows(t, source, `{"queryType": "timeline", "format": "table", "step": "all", "metrics": ["jobs_submitted", "jobs_started", "jobs_ended", "cpu_hours"],
			"filters": [{"key": "name", "operator": "!=", "values": ["suspended"]}]}`)[0]
		expect(t, total, object{"jobs_submitted": len(truth.active) + len(truth.ended) - 1, "jobs_started": started, "jobs_ended": len(truth.ended)})
		assert.InDelta(t, float64(cpuSeconds)/hour, total["cpu_hours"], 1e-9)
	})
}

func TestPBSRangeBeyondWhatIsKept(t *testing.T) {
	kept := map[string]int{replay.OpenPBS: 14, replay.Torque: 1} // days
	eachPBS(t, func(t *testing.T, truth pbsTruth) {
		recording := replay.Load(truth.server, "plain")
		source, _ := replaying(t, recording)
		source.Range = before(recording, 20*24*time.Hour)
		const notice = "nothing is known before"
		assert.Contains(t, notices(frame(t, source, `{"queryType": "history"}`)), notice)

		f := frame(t, source, `{"queryType": "timeline", "format": "table", "step": "1d", "metrics": ["jobs_running"]}`)
		assert.Contains(t, notices(f), notice)
		days := column(rowsOf(f), "jobs_running")
		require.Len(t, days, 21)
		// History begins within the day at this index.
		first := 20 - kept[truth.server]
		assert.Equal(t, make([]any, first), days[:first])
		for _, load := range days[first+1 : 20] {
			assert.Equal(t, 0.0, load)
		}
		assert.Positive(t, days[20])
	})
}

func TestPBSThatKeepsNoJobs(t *testing.T) {
	source, account := replaying(t, replay.Load(replay.OpenPBS, "plain").Edited("qstat -B -f", "job_history_enable = True", "job_history_enable = False"))
	assert.Contains(t, health(t, source, backend.HealthStatusOk), "Warning")
	assert.Contains(t, failure(t, source, `{"queryType": "history"}`), "have the scheduler keep ended jobs")
	assert.Equal(t, []any{"8"}, column(rows(t, source, `{"jobIds": ["0", "8"]}`), "job_id"))
	assert.NotContains(t, account.Calls(), "qstat -f -w -x -t")
}

func TestPBSHasNoProfile(t *testing.T) {
	source, _ := replaying(t, replay.Load(replay.Torque, "plain"))
	f := frame(t, source, `{"queryType": "profile", "jobIds": ["8"], "format": "table"}`)
	assert.Zero(t, f.Rows())
	assert.Contains(t, notices(f), "alpha: there is no profile")
}
