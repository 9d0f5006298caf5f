package source

func queue() *pageBuilder {
	within := chosen("partition", "account", "user")
	return livePage("queue", "Queue", "What runs and what waits, for whom, and since when?", "now-12h").
		WithVariable(choice("partition", "Partition", "partitions")).
		WithVariable(choice("account", "Account", "jobs")).
		WithVariable(choice("user", "User", "jobs")).
		WithPanel(byState("Jobs by state", "Jobs and array tasks that have not ended.", query{where: within()}).NoValue("The queue is empty")).
		WithPanel(figure("CPUs waited for", "What the pending jobs ask for.", query{metrics: "sum(cpus)", where: within(pending)})).
		WithPanel(figure("GPUs waited for", "What the pending jobs ask for.", query{metrics: "sum(gpus)", where: within(pending)})).
		WithPanel(figure("Users", "Those with a job in the queue.", query{metrics: "distinct(user)", where: within()})).
		WithPanel(load(within())).
		WithPanel(list("Who has the most in the queue", "Jobs by user and state, the most CPUs first.", "The queue is empty",
			query{groupBy: "user account state", metrics: "count sum(cpus) sum(gpus)", where: within(), sort: "-sum(cpus)"}).Span(12)).
		WithPanel(stack("Running jobs by account", "The mean over each step.", byAccount("jobs_running", within()))).
		WithPanel(stack("Pending jobs by account", "The mean over each step. Held jobs count as pending.", byAccount("jobs_pending", within()))).
		WithPanel(list("Jobs that have started", "The largest first.", "No job is running",
			query{metrics: "name user account partition state cpus gpus memory elapsed time_left node_list", where: within(isNot("state", "PENDING")), sort: "-cpus"}).Height(10)).
		WithPanel(list("Pending jobs", "Place is the rank by priority within the partition. A job that is kept back has none.", "No job is waiting",
			query{metrics: "name user partition queue_position reason cpus gpus wait expected_start", where: within(pending), sort: "queue_position -wait"}).Height(10))
}
