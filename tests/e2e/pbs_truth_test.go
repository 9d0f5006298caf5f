package e2e

import (
	"maps"

	"queuescope/tests/replay"
)

// The values here are those of each server's truth.md. The ends and the usage of
// ended jobs are those of the server's accounting log.

const (
	kib  = 1 << 10
	hour = 3600
)

// pbsTruth is one recorded server.
type pbsTruth struct {
	server, version, defaultQueue string
	active, ended                 map[string]object // by job id
	awkward                       map[string]object // held jobs that only the "awkward" scene has
	queues, nodes                 map[string]object
}

var pbsTruths = []pbsTruth{openPBSTruth(), torqueTruth()}

func pbsPending(name, user, queue, native, reason string, submitted int, more ...object) object {
	job := object{
		"name": name, "user": user, "partition": queue, "state": "PENDING", "native_state": native, "reason": reason,
		"submit_time": submitted, "eligible_time": submitted, "cpus": 1, "nodes": 1, "gpus": 0, "memory": nil, "account": nil,
		"start_time": nil, "end_time": nil, "elapsed": nil, "node_list": nil, "exit_code": nil, "failed": nil, "time_left": nil,
	}
	if native != "Q" {
		job["eligible_time"], job["queue_wait"], job["queue_position"] = nil, nil, nil
	}
	return with(job, more...)
}

func pbsRunning(name, user, queue string, submitted int, more ...object) object {
	return with(object{
		"name": name, "user": user, "partition": queue, "state": "RUNNING", "native_state": "R", "reason": nil,
		"submit_time": submitted, "start_time": submitted, "cpus": 1, "nodes": 1, "gpus": 0, "memory": nil, "account": nil,
		"node_list": "node01", "end_time": nil, "exit_code": nil, "failed": nil, "queue_position": nil,
	}, more...)
}

func pbsEnded(name, user, state string, start, end int, code any, more ...object) object {
	return with(object{
		"name": name, "user": user, "state": state, "submit_time": start, "start_time": start, "end_time": end, "elapsed": end - start, "wait": 0,
		"exit_code": code, "exit_signal": 0, "failed": map[string]int{"FAILED": 1, "TIMEOUT": 1}[state], "cpus": 1, "node_list": "node01",
	}, more...)
}

func pbsNeverRan(name, user string, submitted int) object {
	return object{
		"name": name, "user": user, "state": "CANCELLED", "submit_time": submitted, "failed": 0,
		"start_time": nil, "elapsed": nil, "wait": nil, "exit_code": nil, "exit_signal": nil, "node_list": nil,
	}
}

const longJobName = "a_very_long_job_name_that_goes_on_and_on_past_the_eighty_column_wrap_point_of_qstat_full"

func openPBSTruth() pbsTruth {
	const first, second, third = 1798179312, 1798179334, 1798179368
	t := pbsTruth{server: replay.OpenPBS, version: "23.06.06", defaultQueue: "workq", awkward: map[string]object{}}
	t.ended = map[string]object{
		"0": pbsEnded("ok_job", "alice", "COMPLETED", first, first+9, 0, object{"account": "proj-a", "memory": 256 * mib, "time_limit": 300}),
		"1": pbsEnded("fail3", "bob", "FAILED", first, first+3, 3),
		"2": pbsEnded("overrun", "alice", "TIMEOUT", first, first+8, -29, object{"time_limit": 5, "exit_signal": nil}),
		// The log has the end of its clean-up, a second after this obittime.
		"3":     pbsEnded("del_running", "bob", "CANCELLED", first, first+7, 0, object{"exit_signal": 15}),
		"4":     pbsNeverRan("del_queued", "bob", first),
		"5":     pbsEnded("selfkill", "alice", "FAILED", first, first+1, 137),
		"6[1]":  pbsEnded("arr_done", "bob", "COMPLETED", first, first+2, 0, object{"array_job_id": "6"}),
		"6[2]":  pbsEnded("arr_done", "bob", "FAILED", first, first+2, 3),
		"6[3]":  pbsEnded("arr_done", "bob", "COMPLETED", first, first+2, 0),
		"7":     pbsNeverRan("dep_never", "alice", first),
		"17[1]": pbsEnded("arr_mixed", "bob", "COMPLETED", second+1, second+1, 0, object{"submit_time": second, "wait": 1, "native_state": "X"}),
	}
	// The walltime that OpenPBS logs leaves out a job's set-up and clean-up.
	for id, walltime := range map[string]int{"0": 8, "1": 2, "2": 6, "3": 6, "6[1]": 1, "6[2]": 1, "6[3]": 1} {
		t.ended[id]["elapsed"] = walltime
	}
	task := object{"array_job_id": "17", "time_limit": hour}
	t.active = map[string]object{
		"8":     pbsRunning("long_run", "alice", "workq", second, object{"cpus": 2, "memory": 2 * gib, "time_limit": 120 * hour, "account": "proj-a", "array_job_id": nil}),
		"9":     pbsRunning("multi_chunk", "bob", "workq", second, object{"cpus": 5, "nodes": 2, "memory": 1536 * mib, "node_list": "node01,node02", "time_limit": 2 * hour}),
		"10":    pbsRunning("train_gpu", "alice", "gpu", second, object{"cpus": 4, "gpus": 2, "memory": 16 * gib, "node_list": "gpu01", "time_limit": 8 * hour}),
		"11":    pbsPending("gpu_wait", "bob", "gpu", "Q", "Resources", second, object{"cpus": 4, "gpus": 4, "time_limit": 4 * hour, "queue_position": 1}),
		"12":    pbsRunning("routed", "alice", "short", second, object{"time_limit": 1800}),
		"13":    pbsPending("over_limit", "alice", "short", "Q", "Limit", second),
		"14":    pbsPending("held_job", "bob", "workq", "H", "JobHeldUser", second, object{"time_limit": 240 * hour}),
		"15":    pbsPending("later", "alice", "workq", "W", "BeginTime", second, object{"expected_start": 1798352100}), // 01:15 on 27 December in New York
		"16":    pbsPending("dep_child", "alice", "workq", "H", "Dependency", second, object{"reason_detail": "afterok:8.pbs-head@pbs-head"}),
		"17[2]": pbsRunning("arr_mixed", "bob", "arrays", second, task, object{"start_time": second + 1}),
		"17[3]": pbsRunning("arr_mixed", "bob", "arrays", second, task, object{"start_time": second + 1}),
		// The server took this one in the second after qsub was started.
		"19": pbsPending(longJobName, "carol_longusername01", "workq", "Q", "BadConstraints", second+1, object{"cpus": 256, "nodes": 4, "memory": 4096 * gib, "time_limit": 200 * hour}),
		"20": pbsPending("mem_words", "bob", "stopped", "Q", "PartitionDown", second+1, object{"memory": 800 * mib, "time_limit": nil}),
		"21": pbsPending("mem_bytes", "bob", "stopped", "Q", "PartitionDown", second+1, object{"memory": 45}),
		"22": pbsPending("old_nodes", "bob", "stopped", "Q", "PartitionDown", second+1, object{"cpus": 8, "nodes": 2}),
		"23": pbsRunning("suspended", "alice", "workq", second+1, object{"state": "SUSPENDED", "native_state": "S", "time_left": nil}),
	}
	for _, id := range []string{"17[4]", "17[5]", "17[6]"} {
		t.active[id] = pbsPending("arr_mixed", "bob", "arrays", "Q", "", second, task, object{"reason": nil})
	}
	for _, id := range []string{"18[0]", "18[5]", "18[10]"} {
		t.active[id] = pbsPending("arr_step", "alice", "stopped", "Q", "PartitionDown", second, object{"array_job_id": "18"})
	}
	t.hold(25, "alice", third, "1e5", "0123", "12345", "1.", "-inf", "nan", "0x1F", "true", "env_q", "env_bs", "env_trail", "env_comma")
	t.hold(37, "alice", third+1, "env_nl", "env_uni", "env_n1", "env_n4", "env_n9", "env_empty", "env_ps1", "env_bash_func_module", "env_latin1")
	t.hold(46, "bob", third+1, "acct0", "acct1", "acct2", "acct3", "acct4", "odd_path")
	for id, account := range map[string]string{"46": "007", "47": ".5", "48": `R&D "x" \ y, z|w`, "49": "é日本", "50": "two\nlines"} {
		t.awkward[id]["account"] = account
	}

	t.queues = pbsQueues("workq", map[string]object{
		"workq":   {"jobs_running": 2, "jobs_pending": 4, "nodes_total": 4, "nodes_unavailable": 2, "cpus_total": 24, "cpus_allocated": 10, "cpus_idle": 6, "memory_total": 96 * gib},
		"gpu":     {"nodes_total": 1, "cpus_total": 16, "gpus_total": 4, "gpus_allocated": 2},
		"short":   {"jobs_max": 4},
		"stopped": {"jobs_pending": 6},
	})
	shared := object{"partition": "arrays,disabled,empty,short,stopped,workq", "cpu_load": nil}
	t.nodes = pbsNodes(map[string]object{
		"node01": with(shared, object{"memory_total": 32 * gib, "memory_allocated": 3 * gib, "memory_idle": 29 * gib}),
		"node02": with(shared, object{"memory_total": 32 * gib, "memory_allocated": 512 * mib}),
		"node03": {"memory_unavailable": 32 * gib, "reason": `DIMM B2 failed, ticket "HW-42"; state = bad`, "reason_time": 1798179306},
		"node04": {"native_state": "state-unknown,down", "cpus_total": nil, "cpus_idle": nil, "memory_total": nil},
		"gpu01":  {"partition": "gpu", "gpu_type": "a100", "memory_total": 128 * gib, "memory_allocated": 16 * gib},
	})
	return t
}

func torqueTruth() pbsTruth {
	const first, second, third, fourth = 1798179510, 1798179538, 1798179545, 1798179591
	t := pbsTruth{server: replay.Torque, version: "6.1.3", defaultQueue: "batch", awkward: map[string]object{}}
	t.ended = map[string]object{
		"0":     pbsEnded("ok_job", "alice", "COMPLETED", first, first+8, 0, object{"account": "proj-a", "memory": 256 * mib, "time_limit": 300, "group": "physics"}),
		"1":     pbsEnded("fail3", "bob", "FAILED", first, first+4, 3),
		"2":     pbsEnded("overrun", "alice", "TIMEOUT", first, first+8, -11, object{"time_limit": 5, "exit_signal": nil}),
		"3":     pbsEnded("del_running", "bob", "CANCELLED", first, first+12, 0, object{"exit_signal": 15}),
		"4":     pbsNeverRan("del_queued", "bob", first),
		"5":     pbsEnded("selfkill", "alice", "FAILED", first, first+1, 137),
		"6[1]":  pbsEnded("arr_done-1", "bob", "COMPLETED", first, first+1, 0, object{"array_job_id": "6"}),
		"6[2]":  pbsEnded("arr_done-2", "bob", "FAILED", first, first+1, 3),
		"6[3]":  pbsEnded("arr_done-3", "bob", "COMPLETED", first, first+1, 0),
		"7":     pbsNeverRan("dep_never", "alice", first),
		"17[1]": pbsEnded("arr_mixed-1", "bob", "COMPLETED", third, third, 0, object{"native_state": "C"}),
	}
	task := object{"array_job_id": "17", "time_limit": hour}
	t.active = map[string]object{
		"8":     pbsRunning("long_run", "alice", "batch", second, object{"cpus": 2, "memory": 2 * gib, "time_limit": 120 * hour, "account": "proj-a", "array_job_id": nil}),
		"9":     pbsRunning("multi_chunk", "bob", "batch", second, object{"cpus": 5, "nodes": 2, "node_list": "node01,node02", "time_limit": 2 * hour}),
		"10":    pbsRunning("train_gpu", "alice", "gpu", second, object{"cpus": 4, "gpus": 2, "memory": 4 * gib, "node_list": "gpu01", "time_limit": 8 * hour}),
		"11":    pbsPending("gpu_wait", "bob", "gpu", "Q", "Resources", second, object{"cpus": 4, "gpus": 4, "time_limit": 4 * hour, "queue_position": 1}),
		"12":    pbsRunning("routed", "alice", "short", second, object{"time_limit": 1800}),
		"13":    pbsPending("over_limit", "alice", "short", "Q", "Limit", third),
		"14":    pbsPending("held_job", "bob", "batch", "H", "JobHeldUser", third, object{"time_limit": nil}),
		"15":    pbsPending("later", "alice", "batch", "W", "BeginTime", third, object{"expected_start": 1798352340}), // 01:19 on 27 December in New York
		"16":    pbsPending("dep_child", "alice", "batch", "H", "Dependency", third),
		"17[2]": pbsRunning("arr_mixed-2", "bob", "arrays", third, task),
		"17[3]": pbsRunning("arr_mixed-3", "bob", "arrays", third, task),
		"19":    pbsPending(longJobName, "carol_longusername01", "batch", "Q", "Resources", third, object{"cpus": 32, "nodes": 4, "time_limit": 200 * hour}),
		"20":    pbsPending("mem_words", "bob", "stopped", "Q", "PartitionDown", third, object{"memory": 800 * mib}),
		"21":    pbsPending("mem_bytes", "bob", "stopped", "Q", "PartitionDown", third, object{"memory": 45}),
		"22":    pbsPending("procs6", "bob", "stopped", "Q", "PartitionDown", third, object{"cpus": 6, "nodes": nil, "memory": 6 * gib}),
		"23":    pbsPending("ncpus3", "bob", "stopped", "Q", "PartitionDown", third, object{"cpus": 3}),
		"24":    pbsRunning("suspended", "alice", "batch", third, object{"state": "SUSPENDED", "native_state": "S", "time_left": nil}),
	}
	for _, index := range []string{"4", "5", "6"} {
		t.active["17["+index+"]"] = pbsPending("arr_mixed-"+index, "bob", "arrays", "Q", "Limit", third, task)
	}
	for _, index := range []string{"0", "5", "10"} {
		t.active["18["+index+"]"] = pbsPending("arr_list-"+index, "alice", "stopped", "Q", "PartitionDown", third, object{"array_job_id": "18"})
	}
	t.hold(26, "alice", fourth, "1e5", "0123", "12345", "nan", `quo"te`, "it's", `back\slash`, "a,b", "R&D<1>", "a=b",
		"env_q", "env_bs", "env_trail", "env_comma", "env_nl", "env_uni", "env_n1", "env_xml", "env_empty", "env_ps1", "env_bash_func_module", "env_latin1")
	t.hold(48, "bob", fourth, "acct0", "acct1", "acct2", "acct3")
	for id, account := range map[string]string{"48": "007", "49": `R&D "x" \ y, z|w`, "50": "é日本", "51": "two\nlines"} {
		t.awkward[id]["account"] = account
	}

	t.queues = pbsQueues("batch", map[string]object{
		"batch":   {"jobs_running": 2, "jobs_pending": 4, "nodes_total": 5, "nodes_unavailable": 2, "cpus_total": 48, "cpus_allocated": 14, "cpus_idle": 18, "memory_allocated": nil},
		"gpu":     {"gpus_total": 4, "gpus_allocated": 2},
		"stopped": {"jobs_pending": 7},
	})
	t.nodes = pbsNodes(map[string]object{
		// The readings are those of the one machine that all nodes shared.
		"node01": {"partition": "arrays,batch,disabled,empty,gpu,short,stopped", "memory_total": 24681188 * kib, "memory_allocated": nil, "features": nil},
		"node03": {"reason": `DIMM B2 failed, ticket "HW-42" <R&D>; state = bad`, "reason_time": nil},
		"node04": {"native_state": "down", "cpus_total": 8, "cpus_unavailable": 8, "cpus_idle": 0, "cpu_load": nil, "memory_total": nil},
		"gpu01":  {"features": "a100,bigmem"},
	})
	return t
}

// hold adds awkward jobs, numbered from first on.
func (t *pbsTruth) hold(first int, user string, submitted int, names ...string) {
	for i, name := range names {
		t.awkward[formatNumber(float64(first+i))] = pbsPending(name, user, t.defaultQueue, "H", "JobHeldUser", submitted)
	}
}

func overlay(base, more map[string]object) map[string]object {
	merged := maps.Clone(base)
	for key, values := range more {
		merged[key] = with(object{}, base[key], values)
	}
	return merged
}

// pbsQueues adds to what both servers' queues have in common.
func pbsQueues(defaultQueue string, more map[string]object) map[string]object {
	plain := object{"state": "UP", "type": "Execution", "time_limit": nil, "jobs_max": nil, "jobs_running": 0, "jobs_pending": 0}
	return overlay(map[string]object{
		defaultQueue: with(plain, object{"time_limit": 240 * hour}),
		"gpu":        with(plain, object{"jobs_running": 1, "jobs_pending": 1}),
		"short":      with(plain, object{"jobs_running": 1, "jobs_pending": 1, "time_limit": hour}),
		"arrays":     with(plain, object{"jobs_running": 2, "jobs_pending": 3, "jobs_max": 2}),
		"stopped":    with(plain, object{"state": "DOWN"}),
		"disabled":   with(plain, object{"state": "DRAIN"}),
		"empty":      plain,
		"route":      with(plain, object{"type": "Route", "nodes_total": 0}),
	}, more)
}

// pbsNodes adds to what both servers' nodes have in common.
func pbsNodes(more map[string]object) map[string]object {
	return overlay(map[string]object{
		"node01": {"state": "MIXED", "native_state": "free", "cpus_total": 8, "cpus_allocated": 7, "cpus_idle": 1, "cpus_unavailable": 0, "gpus_total": 0, "reason": nil},
		"node02": {"state": "MIXED", "cpus_total": 8, "cpus_allocated": 3, "cpus_idle": 5},
		"node03": {"state": "DRAINED", "native_state": "offline", "cpus_total": 8, "cpus_idle": 0, "cpus_unavailable": 8},
		"node04": {"state": "DOWN"},
		"gpu01":  {"state": "MIXED", "cpus_total": 16, "cpus_allocated": 4, "gpus_total": 4, "gpus_allocated": 2, "gpus_idle": 2},
	}, more)
}
