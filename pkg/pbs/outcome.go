package pbs

import (
	"cmp"

	"queuescope/pkg/hpc"
)

const (
	failed      = "FAILED"
	timeout     = "TIMEOUT"
	outOfMemory = "OUT_OF_MEMORY"
	nodeFail    = "NODE_FAIL"
)

const (
	signalled = 256            // an exit status above it is this plus the signal
	sigterm   = signalled + 15 // what qdel sends first
	deleted   = "91"           // the substate of a job that qdel has ended
)

// taskSummaries are all that is left of a task where the server keeps no record
// of its own for it. Its times and exit status are then the array's.
var taskSummaries = map[string]string{"Subjob finished": hpc.Completed, "Subjob failed": failed, "Subjob terminated": hpc.Cancelled}

// addOutcome says when and how a job has ended.
func (f *flavour) addOutcome(j *hpc.Job, r record, started bool) {
	if state, ok := taskSummaries[r["comment"]]; ok && !started {
		j.State = state
		return
	}
	j.End = parseTime(r.first("obittime", "comp_time", "history_timestamp", "mtime"))
	j.Elapsed = j.Elapsed.Or(j.End.Since(j.Start))

	printed := r.first("Exit_status", "exit_status")
	status := parseSigned(printed).Float()
	switch {
	case status < 0: // PBS's own verdict
		j.State, j.ExitCode = cmp.Or(f.killed[printed], failed), hpc.Num(status)
		return
	case !started || printed == "":
		// TORQUE gives qdel's status even to a job that had no process to signal.
		j.State = hpc.Cancelled
		return
	case status > signalled:
		j.ExitCode, j.ExitSignal = hpc.Num(0), hpc.Num(status-signalled)
	default:
		j.ExitCode, j.ExitSignal = hpc.Num(status), hpc.Num(0)
	}

	switch {
	case status > signalled && j.Elapsed.Float() >= j.TimeLimit.Float():
		// Older servers, and schedulers such as Maui, end such a job as qdel does.
		j.State = timeout
	case status == sigterm || r["substate"] == deleted:
		j.State = hpc.Cancelled
	case status == 0:
		j.State = hpc.Completed
	default:
		j.State = failed
	}
}
