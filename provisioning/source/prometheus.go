package source

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

var prometheusSource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${prometheus}")}

// promQL narrows each selector to the chosen clusters, so each must have braces.
func promQL(expr, legend string) *prometheus.DataqueryBuilder {
	expr = strings.NewReplacer("{}", `{hpc=~"$hpc"}`, "{", `{hpc=~"$hpc", `).Replace(expr)
	return prometheus.NewDataqueryBuilder().RefId("A").Expr(expr).LegendFormat(legend).Range()
}

// squeueJobs counts jobs by account. Prometheus drops an empty label, which would leave a series with no name.
func squeueJobs(title, jobType, by, legend string) *timeseries.PanelBuilder {
	expr := `label_replace(sum by (` + by + `) (squeue_jobs{job_type` + jobType + `}), "slurm_group", "(no account)", "slurm_group", "")`
	return stack(title, "squeue_jobs, in which job_type is the state and slurm_group the account.", promQL(expr, legend)).
		Datasource(prometheusSource).Span(8).NoValue("No such jobs")
}

func gauges() *dashboard.DashboardBuilder {
	lines := func(title, description, expr, legend string) *timeseries.PanelBuilder {
		return graph(title, description, promQL(expr, legend)).Datasource(prometheusSource)
	}
	stacked := func(title, description, expr, legend string, overrides ...override) *timeseries.PanelBuilder {
		return stack(title, description, promQL(expr, legend), overrides...).Datasource(prometheusSource)
	}
	clusters := dashboard.StringOrMap{String: new("label_values(hpc_up, hpc)")}
	return page("prometheus", "Prometheus", "The long view, with what the scheduler forgets: node states, reasons for waiting, and outages.", "now-7d").Refresh("5m").
		WithVariable(sourceVariable("prometheus", "Data source", prometheusSource, "prometheus")).
		WithVariable(menu("hpc", "Cluster", prometheusSource, clusters).AllValue(".+").Refresh(dashboard.VariableRefreshOnTimeRangeChanged)).
		WithPanel(figures("Scheduler", "Whether each cluster answered the last scrape.", promQL(`min by (hpc) (hpc_up{})`, "{{hpc}}").Instant()).
			Datasource(prometheusSource).Span(12).Mappings(upMappings()).NoValue("Nothing is scraped")).
		WithPanel(figures("Availability", "The share of the time range's scrapes that each cluster answered.", promQL(`avg by (hpc) (avg_over_time(hpc_up{}[$__range]))`, "{{hpc}}").Instant()).
			Datasource(prometheusSource).Span(12).Unit("percentunit").Decimals(2)).
		WithPanel(squeueJobs("Running jobs by account", `="RUNNING"`, "slurm_group", "{{slurm_group}}")).
		WithPanel(squeueJobs("Pending jobs by account", `="PENDING"`, "slurm_group", "{{slurm_group}}")).
		WithPanel(squeueJobs("Jobs in other states", `!~"RUNNING|PENDING"`, "job_type, slurm_group", "{{slurm_group}}, {{job_type}}")).
		WithPanel(lines("CPUs allocated", "As a share of the CPUs that each cluster had then.",
			`sum by (hpc) (hpc_cpus{state="allocated"}) / sum by (hpc) (hpc_cpus{})`, "{{hpc}}").Unit("percentunit").AxisSoftMax(1)).
		WithPanel(lines("GPUs allocated, by type", "As a share of the GPUs of that type.",
			`label_replace(sum by (gpu_type) (hpc_gpus{state="allocated"}) / sum by (gpu_type) (hpc_gpus{}), "gpu_type", "(no type)", "gpu_type", "")`, "{{gpu_type}}").
			Unit("percentunit").AxisSoftMax(1).NoValue("No node has a GPU")).
		WithPanel(stacked("Nodes by state", "MIXED nodes are partly allocated.", `sum by (state) (hpc_nodes{})`, "{{state}}", stateOverrides()...)).
		WithPanel(stacked("Why jobs waited", "Pending jobs by the scheduler's reason.", `sum by (reason) (hpc_jobs_pending{})`, "{{reason}}").NoValue("No job waited")).
		WithPanel(lines("Longest wait, by partition", "Of the pending jobs that no hold, dependency or begin time kept back.",
			`max by (hpc, partition) (hpc_partition_oldest_wait_seconds{})`, "{{hpc}} {{partition}}").Unit("s").NoValue("No job waited")).
		WithPanel(stacked("Commands a minute", "What this monitor asks of the scheduler.", `60 * sum by (command) (rate(hpc_commands_total{}[$__rate_interval]))`, "{{command}}"))
}
