package source

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const (
	noJob     = "Type a job's id in the Job box, or click one on another dashboard"
	noProfile = "No samples: they need Slurm with InfluxDB"
)

// An id can stand for all of an array's tasks, so the figures aggregate and the tables have a row for each.
func job() *pageBuilder {
	of := func(metrics string) query { return query{jobIDs: "$job", metrics: metrics} }
	zoom := func(title, timeRange string) property {
		return linked(title, "job", rowsCluster+"&var-job=${__data.fields.job_id:percentencode}&"+timeRange)
	}
	return livePage("job", "Job", "How is one job doing, and does it use what it asked for?", "now-24h").
		WithVariable(textBox("job", "Job", "An id such as 123, 123_4 or 123[4]. An array's id means all its tasks.", "")).
		Annotation(annotation("Start and end", grey, query{jobIDs: "$job", metrics: "start_time end_time state", limit: 20})).
		WithPanel(byState("State", "For an array, each state that a task is in.", of("")).Span(8).TextMode(common.BigValueTextModeName).NoValue("No job")).
		WithPanel(figure("Waited", "From submission to the start, or to now. For an array, the longest.", of("max(wait)")).Decimals(1)).
		WithPanel(figure("Ran for", "For an array, the longest.", of("max(elapsed)")).Decimals(1)).
		WithPanel(figure("CPUs used", "CPU time as a share of what was allocated. Slurm shows a running job's usage only to its owner.", of("avg(cpu_efficiency)")).Decimals(0)).
		WithPanel(figure("Memory used", "The peak as a share of what was allocated. For an array, the highest.", of("max(memory_efficiency)")).Decimals(0)).
		WithPanel(list("What, where and when", "Click the start or the end to zoom the graphs to the run.", noJob,
			of("name user account partition node_list submit_time start_time end_time"),
			matching("byName", "start_time", zoom("From the start to now", "from=${__value.raw}&to=now")),
			matching("byName", "end_time", zoom("From the start to the end", "from=${__data.fields.start_time.numeric}&to=${__value.raw}"))).Height(4)).
		WithPanel(list("Why it waits, or how it ended", "Place is the rank by priority within the partition. PBS's own verdicts are negative exit codes.", noJob,
			of("state reason reason_detail queue_position expected_start exit_code exit_signal")).Height(4)).
		WithPanel(list("Request against use", "On Slurm, peak memory is that of the largest task.", noJob,
			of("gpus cpus cpu_time cpu_efficiency memory max_rss memory_efficiency time_limit elapsed/time_limit")).Height(4)).
		WithRow(row("Profile")).
		WithPanel(profile("CPUs", "cpus_used", "cpus_allocated")).
		WithPanel(profile("Memory", "rss", "memory_allocated")).
		WithPanel(profile("GPUs", "gpu_utilization", "gpus_allocated").OverrideByQuery("A", []property{set("unit", "none")})).
		WithPanel(graph("Disk", "Bytes read and written, summed over the job's tasks.", query{dataset: "profile", jobIDs: "$job", metrics: "read_rate write_rate"},
			matching("byName", "read_rate", named("Read by ${__field.labels.job_id}")),
			matching("byName", "write_rate", named("Written by ${__field.labels.job_id}"))).NoValue(noProfile))
}

// profile draws use under the allocation, which every scheduler knows.
func profile(title, used, allocated string) *timeseries.PanelBuilder {
	return graph(title, "Use is drawn only on Slurm with InfluxDB.", query{dataset: "profile", jobIDs: "$job", metrics: used},
		matching("byName", used, named("Used by ${__field.labels.job_id}")),
		matching("byName", allocated, named("Allocated"), colored(grey), set("custom.fillOpacity", 0), set("custom.lineWidth", 2),
			set("custom.lineStyle", map[string]any{"fill": "dash", "dash": []int{8, 6}}))).
		WithTarget(query{refID: "B", dataset: "timeline", jobIDs: "$job", metrics: allocated, groupBy: "hpc"}).AxisSoftMax(1)
}
