package source

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const (
	noJob     = "No such job: type its id under Job"
	noProfile = "No samples: they need Slurm with InfluxDB"
)

// An id can stand for all of an array's tasks, so the figures aggregate and the tables have a row for each.
func job() *dashboard.DashboardBuilder {
	of := func(metrics string) query { return query{jobIDs: "$job", metrics: metrics} }
	zoom := linked("Zoom to the run", "job", rowsCluster+"&var-job=${__data.fields.job_id:percentencode}&from=${__data.fields.start_time.numeric}&to=${__value.raw}")
	return livePage("job", "Job", "How is one job doing, and does it use what it asked for?", "now-24h").
		WithVariable(textBox("job", "Job", "An id such as 123, 123_4 or 123[4]. An array's id means all its tasks.", "")).
		Annotation(annotation("Start and end", grey, query{jobIDs: "$job", metrics: "start_time end_time state", limit: 20})).
		WithPanel(byState("State", "For an array, each state that a task is in.", of("")).Span(8).TextMode(common.BigValueTextModeName).NoValue(noJob)).
		WithPanel(figure("Waited", "From submission to the start, or to now. For an array, the longest.", of("max(wait)")).Decimals(1)).
		WithPanel(figure("Ran for", "For an array, the longest.", of("max(elapsed)")).Decimals(1)).
		WithPanel(figure("CPUs used", "CPU time as a share of what was allocated. Slurm shows a running job's usage only to its owner.", of("avg(cpu_efficiency)")).Decimals(0)).
		WithPanel(figure("Memory used", "The peak as a share of what was allocated. For an array, the highest.", of("max(memory_efficiency)")).Decimals(0)).
		WithPanel(list("What and where", "", noJob, of("name user account partition state exit_code exit_signal gpus gpu_type node_list")).Height(4)).
		WithPanel(list("When", "Click the end to zoom the graphs to the run.", noJob,
			of("submit_time expected_start start_time end_time time_left queue_position reason reason_detail"), matching("byName", "end_time", zoom)).Height(4)).
		WithPanel(list("Request against use", "On Slurm, peak memory is that of the largest task.", noJob,
			of("cpus cpu_time cpu_efficiency memory max_rss memory_efficiency time_limit elapsed/time_limit")).Height(4)).
		WithRow(row("Profile")).
		WithPanel(profile("CPUs", "cpus_used", "cpus_allocated")).
		WithPanel(profile("Memory", "rss", "memory_allocated")).
		WithPanel(profile("GPUs", "gpu_utilization", "gpus_allocated").OverrideByQuery("A", []property{set("unit", "none")})).
		WithPanel(graph("Disk", "Bytes read and written, summed over the job's tasks.", query{dataset: "profile", jobIDs: "$job", metrics: "read_rate write_rate"},
			matching("byName", "read_rate", named("Read by ${__field.labels.job_id}")),
			matching("byName", "write_rate", named("Written by ${__field.labels.job_id}"))).
			ColorScheme(colorMode(dashboard.FieldColorModeIdPaletteClassic)).NoValue(noProfile))
}

// profile draws use under the allocation, which every scheduler knows.
func profile(title, used, allocated string) *timeseries.PanelBuilder {
	return graph(title, "Use is drawn only on Slurm with InfluxDB.", query{dataset: "profile", jobIDs: "$job", metrics: used},
		matching("byName", used, named("Used by ${__field.labels.job_id}")),
		matching("byName", allocated, named("Allocated"), colored(grey), set("custom.fillOpacity", 0), set("custom.lineWidth", 2),
			set("custom.lineStyle", map[string]any{"fill": "dash", "dash": []int{8, 6}}))).
		WithTarget(query{refID: "B", dataset: "timeline", jobIDs: "$job", metrics: allocated}).
		ColorScheme(colorMode(dashboard.FieldColorModeIdPaletteClassic))
}
