package source

import (
	"github.com/grafana/grafana-foundation-sdk/go/barchart"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

type target = cog.Builder[variants.Dataquery]

const (
	unknown     = "–"
	panelHeight = 8
)

// figure shows one number.
func figure(title, description string, q target) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(hpcSource).WithTarget(q).Span(4).Height(4).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}).Values(false)).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).TextMode(common.BigValueTextModeValue).
		JustifyMode(common.BigValueJustifyModeCenter).Orientation(common.VizOrientationAuto).
		Text(common.NewVizTextDisplayOptionsBuilder().TitleSize(13).ValueSize(32)).
		ColorScheme(fixed("text")).NoValue(unknown)
}

// warning is a figure that takes a colour from a value on.
func warning(title, description string, q target, color string, at float64) *stat.PanelBuilder {
	return figure(title, description, q).ColorScheme(colorMode(dashboard.FieldColorModeIdThresholds)).Thresholds(turning(color, at))
}

// figures shows a number for each series, under its name.
func figures(title, description string, q target) *stat.PanelBuilder {
	return figure(title, description, q).TextMode(common.BigValueTextModeValueAndName).WideLayout(false)
}

// byState counts the rows in each state.
func byState(title, description string, q query) *stat.PanelBuilder {
	q.groupBy, q.metrics, q.sort = "state", "count", "-count"
	return figures(title, description, q.as("timeseries")).Span(12).Overrides(stateOverrides())
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
}

func tooltip() *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)
}

// graph draws steps, because a point is the mean of the step that starts there.
func graph(title, description string, q target, overrides ...override) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Description(description).Datasource(hpcSource).WithTarget(q).Span(12).Height(panelHeight).
		MaxDataPoints(300).Legend(legend()).Tooltip(tooltip()).Min(0).Overrides(overrides).
		DrawStyle(common.GraphDrawStyleLine).LineInterpolation(common.LineInterpolationStepAfter).LineWidth(1).FillOpacity(12).
		ShowPoints(common.VisibilityModeNever).ColorScheme(colorMode(dashboard.FieldColorModeIdPaletteClassic))
}

// stack is a graph whose series add up.
func stack(title, description string, q target, overrides ...override) *timeseries.PanelBuilder {
	return graph(title, description, q, overrides...).FillOpacity(50).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal).Group("A"))
}

// byAccount has the same accounts in the same order whatever the metric, so that each keeps its colour from panel to panel.
func byAccount(metric string, filters []filter) query {
	return query{dataset: "timeline", metrics: metric, groupBy: "account", where: filters, sort: "-cpu_hours"}
}

// load shows running and pending jobs over time.
func load(filters []filter) *timeseries.PanelBuilder {
	return graph("Running and pending jobs", "The mean over each step. Held jobs count as pending.",
		query{dataset: "timeline", metrics: "jobs_running jobs_pending", where: filters},
		series("jobs_running", "Running", runningColor), series("jobs_pending", "Pending", pendingColor))
}

// waits has long steps, since a percentile needs many jobs, and points, since a step with none has no value.
func waits(step string, filters []filter) *timeseries.PanelBuilder {
	return graph("Wait before the start", "Of the jobs that started in each step. Time on hold or behind a dependency does not count.",
		query{dataset: "timeline", metrics: "p50(queue_wait) p90(queue_wait)", step: step, where: filters},
		series("p50(queue_wait)", "Median", "blue"), series("p90(queue_wait)", "90% started within", "orange")).
		MaxDataPoints(24).LineInterpolation(common.LineInterpolationLinear).FillOpacity(0).ShowPoints(common.VisibilityModeAlways).PointSize(5)
}

// daily stacks a bar for each day. A time series panel would make every bar as narrow as the range's clipped first day.
func daily(title, description string, q query, overrides ...override) *barchart.PanelBuilder {
	q.step = "1d"
	return barchart.NewPanelBuilder().Title(title).Description(description).Datasource(hpcSource).WithTarget(q.as("timeseries")).Span(12).Height(panelHeight).
		Legend(legend()).Tooltip(tooltip()).Min(0).Stacking(common.StackingModeNormal).ShowValue(common.VisibilityModeNever).
		Orientation(common.VizOrientationVertical).XTickLabelSpacing(100).BarWidth(0.8).FillOpacity(80).
		ColorScheme(colorMode(dashboard.FieldColorModeIdPaletteClassic)).Overrides(overrides)
}

// list is a table, which says ifEmpty when it has no rows. Its columns look as columns.go has them.
func list(title, description, ifEmpty string, q query, more ...override) *table.PanelBuilder {
	// Grafana would put ifEmpty in each null cell too.
	overrides := []override{matching("byRegexp", "/.*/", set("noValue", unknown))}
	for _, field := range q.fields() {
		overrides = append(overrides, columnOverride(field))
	}
	return table.NewPanelBuilder().Title(title).Description(description).Datasource(hpcSource).WithTarget(q.as("table")).Span(24).Height(panelHeight).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{})).
		CellHeight(common.TableCellHeightSm).MinWidth(110).NoValue(ifEmpty).Overrides(append(overrides, more...))
}

// without is a transformation, since the option that hides a column differs between Grafana's versions.
func without(field string) dashboard.DataTransformerConfig {
	return dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{"excludeByName": map[string]bool{field: true}}}
}

// stretched lets a column share the width that is left.
func stretched(field string) override { return matching("byName", field, set("custom.width", nil)) }
