package source

func myJobs() *pageBuilder {
	mine := func(more ...filter) []filter { return append(where(is("user", "$owner")), more...) }
	failed := is("failed", "1")
	// Usage costs several times as much to read from accounting, so the range is short.
	return livePage("my-jobs", "My jobs", "What runs, why does the rest wait, what failed, and what was wasteful?", "now-2d").
		WithVariable(textBox("owner", "User", "A user name on the cluster. @me is the account that the data source logs in with.", "@me")).
		WithPanel(figure("Running", "Jobs and array tasks.", query{metrics: "count", where: mine(running)}).ColorScheme(fixed(runningColor))).
		WithPanel(figure("Pending", "Jobs and array tasks, held ones included.", query{metrics: "count", where: mine(pending)}).ColorScheme(fixed(pendingColor))).
		WithPanel(byState("Ended", "How the jobs that ended in the time range did. Unknown if the range starts before the history that the scheduler keeps.", query{dataset: "history", step: "all", where: mine()}).NoValue("None known")).
		WithPanel(figure("CPU hours unused", "Allocated and left idle by the jobs that ended in the time range.",
			query{dataset: "history", metrics: "sum(cpu_hours_unused)", where: mine()}).Decimals(1)).
		WithPanel(list("What runs", "The job that is nearest to its time limit comes first.", "Nothing runs. If you expected a job, type your name in the User box",
			query{metrics: "name partition state cpus gpus memory elapsed time_left elapsed/time_limit node_list", where: mine(isNot("state", "PENDING")), sort: "time_left"}).Height(7)).
		WithPanel(list("What waits, why, and until when", "Place is the rank by priority within the partition. The start is the scheduler's estimate, where it has one.", "Nothing waits",
			query{metrics: "name partition reason reason_detail queue_position wait expected_start", where: mine(pending), sort: "expected_start queue_position"}).Height(7)).
		WithPanel(list("What failed", "Jobs that failed or ran out of time or memory in the time range, the latest first.", "Nothing failed",
			query{dataset: "history", metrics: "name partition state exit_code exit_signal elapsed time_limit end_time node_list", where: mine(failed)}).Height(7)).
		WithPanel(list("What was wasteful", "Ended jobs by the CPU hours that they held and left idle. A job that asks for less starts sooner.", "No ended job left CPUs idle, or the site does not record usage",
			query{dataset: "history", metrics: "name cpus elapsed cpu_hours_unused cpu_efficiency memory memory_efficiency elapsed/time_limit",
				where: mine(positive("cpu_hours_unused")), sort: "-cpu_hours_unused"}).Height(7))
}
