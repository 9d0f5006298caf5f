package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/lab"
)

func owner(l *lab.Lab, name string) object {
	account := map[string]string{"alice": "physics", "bob": "biology"}[name]
	return object{"hpc": "alpha", "user": l.Account(name).Owner, "group": "lab", "account": account, "qos": "normal"}
}

// activeJobs is what the workload submitted, by job id.
func activeJobs(l *lab.Lab, ids lab.Workload) map[string]object {
	alice, bob := owner(l, "alice"), owner(l, "bob")
	small := object{
		"array_job_id": nil, "partition": "short", "nodes": 1, "cpus": 1, "gpus": 0, "gpu_type": nil, "memory": 500 * mib,
		"end_time": nil, "exit_code": nil, "exit_signal": nil, "failed": nil,
	}
	running := with(small, object{
		"state": "RUNNING", "native_state": "RUNNING", "reason": nil, "reason_detail": nil,
		"queue_position": nil, "expected_start": nil, "time_limit": 3 * 3600,
	})
	pending := with(small, object{
		"state": "PENDING", "native_state": "PENDING", "node_list": nil, "start_time": nil,
		"elapsed": nil, "time_left": nil, "cpu_hours": nil, "gpu_hours": nil,
	})
	blocked := with(pending, object{"time_limit": 1800, "queue_position": nil, "eligible_time": nil, "queue_wait": nil})
	held := with(blocked, object{"reason": "JobHeldUser", "priority": 0})

	want := map[string]object{}
	add := func(name string, suffixes string, parts ...object) {
		for suffix := range strings.SplitSeq(suffixes, " ") {
			want[ids[name]+suffix] = with(object{"name": name}, parts...)
		}
	}
	add("mpi", "", alice, running, object{"partition": "long", "node_list": "c[1-2]", "nodes": 2, "cpus": 4, "memory": 4 * gib, "time_limit": 2 * 86400})
	add("train", "", alice, running, object{"partition": "gpu", "node_list": "g1", "cpus": 4, "gpus": 2, "gpu_type": "a100", "memory": 10 * gib, "time_limit": nil, "time_left": nil})
	add("render", "", bob, running, object{"partition": "gpu", "node_list": "g2", "cpus": 2, "gpus": 1, "gpu_type": "t4", "memory": 3000 * mib})
	add("sweep", "_1 _2", bob, running, object{"array_job_id": ids["sweep"], "node_list": "c1"})
	add("sweep", "_3 _4 _5", bob, pending, object{"array_job_id": ids["sweep"], "reason": "JobArrayTaskLimit", "time_limit": 3 * 3600, "queue_position": nil})
	add("coupled", "+0", alice, running, object{"node_list": "c2"})
	add("coupled", "+1", alice, running, object{"partition": "gpu", "node_list": "g1", "cpus": 2, "memory": 1000 * mib})
	add("hidden", "", bob, running, object{"partition": "secret", "node_list": "c2"})
	add("paused", "", bob, running, object{"state": "SUSPENDED", "native_state": "SUSPENDED", "partition": "gpu", "node_list": "g2", "time_left": nil})
	add("either", "", alice, pending, object{"partition": "short,long", "cpus": 8, "memory": 4000 * mib, "time_limit": 3600, "queue_position": 1})
	add("greedy", "", bob, pending, object{"partition": "gpu", "reason": "Resources", "cpus": 2, "memory": 1000 * mib, "gpus": 4, "gpu_type": "a100", "queue_position": 1})
	add("behind", "", bob, pending, object{"partition": "long", "reason": "Priority", "cpus": 8, "memory": 4000 * mib, "queue_position": 2})
	add("sparse", "_1 _5 _10 _20 _30", alice, held, object{"array_job_id": ids["sparse"]})
	add("after", "", alice, blocked, object{"reason": "Dependency", "reason_detail": "afterok:" + ids["mpi"] + "(unfulfilled)"})
	add("later", "", bob, blocked, object{"reason": "BeginTime"})
	for _, name := range lab.AwkwardNames {
		add(name, "", bob, held, object{"name": strings.ToValidUTF8(name, "\uFFFD"), "cpus": 2, "memory": 1000 * mib})
	}
	return want
}

// endedJobs is how the workload's first jobs ended, by name.
func endedJobs(l *lab.Lab) map[string]object {
	alice, bob := owner(l, "alice"), owner(l, "bob")
	ended := object{"time_limit": 600, "time_left": nil, "queue_position": nil, "expected_start": nil, "nodes": 1}
	return map[string]object{
		"done":   with(alice, ended, object{"state": "COMPLETED", "exit_code": 0, "exit_signal": 0, "failed": 0, "cpus": 2, "memory": gib, "node_list": "c1"}),
		"broken": with(bob, ended, object{"state": "FAILED", "exit_code": 3, "exit_signal": 0, "failed": 1, "partition": "gpu", "node_list": "g2"}),
		"killed": with(bob, ended, object{"state": "FAILED", "exit_code": 0, "exit_signal": 9, "failed": 1}),
		"withdrawn": with(alice, ended, object{
			"state": "CANCELLED", "failed": 0, "cpus": 3, "memory": 1500 * mib, "node_list": nil,
			"eligible_time": nil, "start_time": nil, "wait": nil, "queue_wait": nil, "elapsed": nil, "cpu_hours": nil,
		}),
	}
}

func TestJobsAreWhatWasSubmitted(t *testing.T) {
	got := keyed(t, rows(t, monitor(cluster), `{}`), "job_id")
	want := activeJobs(cluster, jobs)
	require.Len(t, want, workloadSize)
	assert.Len(t, got, workloadSize)
	for id, values := range want {
		expect(t, got[id], values)
	}
}

func TestTimesAreScontrols(t *testing.T) {
	before := float64(time.Now().Unix())
	got := keyed(t, rows(t, monitor(cluster), `{}`), "job_id")
	after := float64(time.Now().Unix())
	between := func(value any, low, high float64) {
		t.Helper()
		assert.InDelta(t, (low+high)/2, value, (high-low)/2)
	}

	job, says := got[jobs["render"]], show(t, cluster, "job", jobs["render"])
	submit, eligible, start := says["SubmitTime"].(float64), says["EligibleTime"].(float64), says["StartTime"].(float64)
	expect(t, job, object{
		"submit_time": submit, "eligible_time": eligible, "start_time": start, "priority": says["Priority"],
		"wait": start - submit, "queue_wait": start - eligible,
	})
	between(job["elapsed"], before-start, after-start)
	elapsed := job["elapsed"].(float64)
	expect(t, job, object{"time_left": 3*3600 - elapsed, "cpu_hours": 2 * elapsed / 3600, "gpu_hours": elapsed / 3600})

	job, says = got[jobs["behind"]], show(t, cluster, "job", jobs["behind"])
	expect(t, job, object{"submit_time": says["SubmitTime"], "eligible_time": says["EligibleTime"], "priority": says["Priority"]})
	between(job["wait"], before-says["SubmitTime"].(float64), after-says["SubmitTime"].(float64))
	between(job["queue_wait"], before-says["EligibleTime"].(float64), after-says["EligibleTime"].(float64))

	expect(t, got[jobs["later"]], object{"expected_start": show(t, cluster, "job", jobs["later"])["StartTime"]})
}

func TestEndedJobsThatTheQueueStillHas(t *testing.T) {
	source := monitor(cluster)
	for name, want := range endedJobs(cluster) {
		f := frame(t, source, `{"jobIds": [%q]}`, jobs[name])
		require.Equal(t, 1, f.Rows())
		expect(t, rowsOf(f)[0], with(want, object{"name": name, "end_time": show(t, cluster, "job", jobs[name])["EndTime"]}))
		assert.Contains(t, f.Meta.ExecutedQueryString, "--jobs="+jobs[name])
		assert.NotContains(t, f.Meta.ExecutedQueryString, "sacct", "the queue's word is enough")
	}
	expect(t, rows(t, source, `{"jobIds": [%q]}`, jobs["broken"])[0], object{"gpus": 1, "gpu_type": "t4"})
}

func TestJobIDs(t *testing.T) {
	sweep, coupled, mpi := jobs["sweep"], jobs["coupled"], jobs["mpi"]
	raw := fmt.Sprint(show(t, cluster, "job", sweep+"_1")["JobId"])
	tasks := []any{sweep + "_1", sweep + "_2", sweep + "_3", sweep + "_4", sweep + "_5"}
	for ids, want := range map[string][]any{
		`["` + sweep + `"]`:          tasks,
		`["` + sweep + `[]"]`:        tasks,
		`["` + sweep + `_4"]`:        {sweep + "_4"},
		`["` + sweep + `[2].head"]`:  {sweep + "_2"},
		`["` + raw + `"]`:            {sweep + "_1"},
		`["` + coupled + `"]`:        {coupled + "+0", coupled + "+1"},
		`["` + coupled + `+1"]`:      {coupled + "+1"},
		`["` + jobs["hidden"] + `"]`: {jobs["hidden"]},
		mpi:                          {mpi},
		`[" ` + mpi + `, ` + jobs["done"] + `\n` + mpi + `", "", ` + jobs["broken"] + `]`: {jobs["done"], jobs["broken"], mpi},
		`["", " "]`: {},
	} {
		// With no snapshot at hand, one number takes another way than several.
		for _, warm := range []bool{false, true} {
			source := monitor(cluster)
			if warm {
				seesWorkload(t, source)
			}
			f := frame(t, source, `{"jobIds": %s}`, ids)
			assert.Equal(t, want, column(rowsOf(f), "job_id"), ids)
			assert.Empty(t, notices(f), ids)
		}
	}
	expect(t, rows(t, monitor(cluster), `{"jobIds": [%q]}`, jobs["behind"])[0], object{"queue_position": 2})
}

func TestUnknownJobIDIsANotice(t *testing.T) {
	for _, id := range []string{"999999", "0", "4294967301", jobs["sweep"] + "_77"} {
		f := frame(t, monitor(cluster), `{"jobIds": [%q]}`, id)
		assert.Zero(t, f.Rows())
		assert.Contains(t, notices(f), "No job was found for "+id+".")
	}
	f := frame(t, monitor(cluster), `{"jobIds": ["999999", %q]}`, jobs["mpi"])
	assert.Equal(t, 1, f.Rows())
	assert.Contains(t, notices(f), "999999")
}

func TestBadJobIDIsRefusedBeforeAnythingRuns(t *testing.T) {
	server := startSSH(t)
	source := connect(server, cluster.Monitor)
	for _, id := range []string{"1; touch x", "--help", "$(id)", "1`id`", "1|2", "-1", "1.-x", "１２"} {
		assert.Contains(t, failure(t, source, fmt.Sprintf(`{"jobIds": [%q]}`, id)), "is not a job id")
	}
	assert.Zero(t, server.Logins())
}

func TestListsCountInEachGroup(t *testing.T) {
	source := monitor(cluster)
	either := `"filters": [{"key": "name", "values": ["either"]}]`
	assert.Equal(t, []object{{"partition": "long", "count": 1.0}, {"partition": "short", "count": 1.0}},
		rows(t, source, `{"groupBy": ["partition"], %s}`, either))
	assert.Equal(t, []object{{"count": 1.0}}, rows(t, source, `{"metrics": ["count"], %s}`, either))
	assert.Equal(t, []any{"c1,c2", "c2", "c2"},
		column(rows(t, source, `{"metrics": ["node"], "filters": [{"key": "node", "values": ["c2"]}]}`), "node"))
}
