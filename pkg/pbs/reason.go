package pbs

import "strings"

// reasonCodes gives a code, Slurm's where it has one, to the scheduler's comments.
// The first that matches counts.
var reasonCodes = []struct{ phrase, code string }{
	{"Can Never Run", "BadConstraints"},
	{"Queue not started", "PartitionDown"},
	{"limit", "Limit"},
	{"Insufficient amount", "Resources"},
	{"Not enough", "Resources"},
	{"No available resources", "Resources"},
	{"ineligible state", "ReqNodeNotAvail"},
	{"top job", "Priority"},
	{"starving job", "Priority"},
	{"strict", "Priority"},
	{"reservation", "Reservation"},
	{"dedicated time", "Reservation"},
}

// reasonToWait returns a code that is fit for grouping, and the text that says more.
func reasonToWait(r record) (code, detail string) {
	comment, holds := r["comment"], r["Hold_Types"]
	// Any other comment tells of an earlier run, or of the job's array.
	if !strings.HasPrefix(comment, "Not Running") && !strings.HasPrefix(comment, "Can Never Run") {
		comment = ""
	}
	switch state := r["job_state"]; {
	case state == "W":
		return "BeginTime", ""
	case state == "H" && strings.Contains(holds, "u"):
		return "JobHeldUser", ""
	case state == "H" && strings.Contains(holds, "s") && strings.Contains(r["depend"], "after"):
		return "Dependency", r["depend"]
	case state == "H" && strings.ContainsAny(holds, "osp"):
		return "JobHeldAdmin", r["comment"]
	case state == "H":
		return "JobHeld", ""
	case comment == "":
		return "", ""
	}
	for _, known := range reasonCodes {
		if strings.Contains(comment, known.phrase) {
			return known.code, comment
		}
	}
	return "Other", comment
}
