package boards

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// overridesMatch wants a field for each override that names one, and a link on each job id.
func overridesMatch(t *testing.T, all answers) {
	t.Helper()
	for name, answer := range all {
		has := func(field string) bool {
			return slices.ContainsFunc(answer.fields(), func(f *data.Field) bool { return f.Name == field })
		}
		if answer.Panel.Type == "" || (answer.Model["queryType"] == "profile" && len(answer.fields()) == 0) {
			continue
		}
		links := ""
		for _, override := range answer.Panel.FieldConfig.Overrides {
			field := override.Matcher.Options
			if override.Matcher.ID == "byName" && len(answer.Panel.Targets) == 1 {
				assert.True(t, has(field), "%s has no field %s", name, field)
			}
			if field == "job_id" {
				links += fmt.Sprint(override.Properties)
			}
		}
		assert.Equal(t, has("job_id"), strings.Contains(links, "/d/queuescope-job?"), name)
	}
}

func TestLinksLeadToVariables(t *testing.T) {
	link := regexp.MustCompile(`/d/queuescope-([\w-]+)\?(\S*)`)
	texts := []string{}
	for _, name := range Live {
		board := must(Load(name))(t)
		texts = append(texts, fmt.Sprint(board.Links, board.Panels))
	}
	for _, r := range loadRules(t) {
		texts = append(texts, strings.NewReplacer("{{ externalURL }}", "/", " ", "").Replace(r.Annotations["description"]))
	}
	for _, text := range texts {
		found := link.FindAllStringSubmatch(text, -1)
		require.NotEmpty(t, found, "%.200s", text)
		for _, m := range found {
			var variables []string
			for _, v := range must(Load(m[1]))(t).Templating.List {
				variables = append(variables, v.Name)
			}
			for _, set := range regexp.MustCompile(`var-(\w+)=`).FindAllStringSubmatch(m[2], -1) {
				assert.Contains(t, variables, set[1], m[0])
			}
		}
	}
}
