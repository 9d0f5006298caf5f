package boards

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/prometheus/common/helpers/templates"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

// This file stands in for Grafana's alerting, as far as the rules use it.

type rule struct {
	UID, Title, Condition, For string
	NoDataState                string `yaml:"noDataState"`
	ExecErrState               string `yaml:"execErrState"`
	Labels, Annotations        map[string]string
	Data                       []ruleQuery
}

type ruleQuery struct {
	RefID         string                 `yaml:"refId"`
	DatasourceUID string                 `yaml:"datasourceUid"`
	Range         struct{ From, To int } `yaml:"relativeTimeRange"`
	Model         Model
}

// loadRules returns the provisioned rules by their titles.
func loadRules(t *testing.T) map[string]rule {
	t.Helper()
	var file struct {
		APIVersion int `yaml:"apiVersion"`
		Groups     []struct {
			Name, Folder, Interval string
			Rules                  []rule
		}
	}
	text := must(os.ReadFile(filepath.Join(host.Root(), "provisioning", "alerting", "hpc.yaml")))(t)
	decoder := yaml.NewDecoder(strings.NewReader(string(text)))
	decoder.KnownFields(true)
	require.NoError(t, decoder.Decode(&file))
	rules := map[string]rule{}
	for _, group := range file.Groups {
		for _, r := range group.Rules {
			rules[r.Title] = r
		}
	}
	return rules
}

// through asks the plugin as a rule that is evaluated at now does, and holds its frames to what alerting accepts.
func through(t *testing.T, source host.Source, now time.Time) func(ruleQuery) []lab.Sample {
	return func(q ruleQuery) (samples []lab.Sample) {
		t.Helper()
		require.Equal(t, "queuescope", q.DatasourceUID)
		source.Range = backend.TimeRange{From: now.Add(-time.Duration(q.Range.From) * time.Second), To: now.Add(-time.Duration(q.Range.To) * time.Second)}
		frames := must(source.Query(t.Context(), string(must(json.Marshal(q.Model))(t))))(t)
		require.Len(t, frames, 1)
		frame := frames[0]
		require.Equal(t, data.FrameTypeNumericLong, frame.Meta.Type)
		require.Equal(t, data.FrameTypeVersion{0, 1}, frame.Meta.TypeVersion)
		labels, numbers := frame.TypeIndices(data.FieldTypeString), frame.TypeIndices(data.FieldTypeFloat64)
		require.Len(t, numbers, 1)
		require.Len(t, labels, len(frame.Fields)-1, "no times, and nothing nullable")
		for row := range frame.Rows() {
			sample := lab.Sample{Labels: map[string]string{}, Value: frame.At(numbers[0], row).(float64)}
			for _, i := range labels {
				sample.Labels[frame.Fields[i].Name] = frame.At(i, row).(string)
			}
			samples = append(samples, sample)
		}
		return samples
	}
}

// instance is what a rule's texts can use.
type instance struct {
	Labels map[string]string
	Values map[string]lab.Sample
}

// evaluate returns the summaries of the alerts whose condition holds.
func (r rule) evaluate(t *testing.T, ask func(ruleQuery) []lab.Sample) (summaries []string) {
	t.Helper()
	queries, condition := r.Data[:len(r.Data)-1], r.Data[len(r.Data)-1]
	require.Equal(t, []any{r.Condition, "__expr__", "math"}, []any{condition.RefID, condition.DatasourceUID, condition.Model["type"]})

	instances := map[string]instance{}
	for _, q := range queries {
		require.Greater(t, q.Range.From, q.Range.To)
		for _, sample := range ask(q) {
			key := data.Labels(sample.Labels).String()
			if _, ok := instances[key]; !ok {
				instances[key] = instance{sample.Labels, map[string]lab.Sample{}}
			}
			require.NotContains(t, instances[key].Values, q.RefID, "two rows have the labels %s", key)
			require.False(t, math.IsNaN(sample.Value) || math.IsInf(sample.Value, 0), key)
			instances[key].Values[q.RefID] = sample
		}
	}
	if len(instances) == 0 {
		assert.Equal(t, "OK", r.NoDataState, "%s has no data", r.Title)
	}
	for _, i := range instances {
		if i.meets(t, condition.Model["expression"].(string)) {
			assert.Contains(t, i.render(t, r.Annotations["description"]), "var-hpc="+i.Labels["hpc"])
			summaries = append(summaries, i.render(t, r.Annotations["summary"]))
		}
	}
	return summaries
}

// meets evaluates comparisons such as "$A > 0.3 && $B >= 20".
func (i instance) meets(t *testing.T, expression string) bool {
	t.Helper()
	all := true
	for comparison := range strings.SplitSeq(expression, "&&") {
		words := strings.Fields(comparison)
		require.Len(t, words, 3)
		sample, ok := i.Values[strings.TrimPrefix(words[0], "$")]
		require.True(t, ok, "%s has no row for %v", words[0], i.Labels)
		value, bound := sample.Value, must(strconv.ParseFloat(words[2], 64))(t)
		holds, ok := map[string]bool{"<": value < bound, ">": value > bound, ">=": value >= bound}[words[1]]
		require.True(t, ok, comparison)
		all = all && holds
	}
	return all
}

func (i instance) render(t *testing.T, text string) string {
	t.Helper()
	var out strings.Builder
	parsed := must(template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"externalURL":        func() string { return "/" },
		"humanizeDuration":   templates.HumanizeDuration,
		"humanizePercentage": func(ratio float64) string { return fmt.Sprintf("%.4g%%", 100*ratio) },
	}).Parse(text))(t)
	require.NoError(t, parsed.Execute(&out, i))
	return out.String()
}
