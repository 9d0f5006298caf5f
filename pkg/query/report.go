package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"queuescope/pkg/cluster"
)

// report collects what an answer says about itself.
type report struct {
	commands []string
	taken    time.Time // of the oldest snapshot
	notices  []data.Notice
}

func (r *report) add(name string, origin cluster.Origin) {
	for _, command := range origin.Commands {
		r.commands = append(r.commands, name+": "+command)
	}
	if origin.Taken.Before(r.taken) {
		r.taken = origin.Taken
	}
	if origin.Flaw != nil {
		r.warn(name + ": " + origin.Flaw.Error())
	}
	for _, note := range origin.Notes {
		r.inform(name + ": " + note)
	}
}

func (r *report) inform(texts ...string) {
	for _, text := range texts {
		if text != "" {
			r.notices = append(r.notices, data.Notice{Severity: data.NoticeSeverityInfo, Text: text})
		}
	}
}

func (r *report) warn(text string) {
	r.notices = append(r.notices, data.Notice{Severity: data.NoticeSeverityWarning, Text: text})
}

// cut returns how many of total things are kept, and tells of those that are not.
func (r *report) cut(total, limit int, things string) int {
	if limit == 0 || total <= limit {
		return total
	}
	r.warn(fmt.Sprintf("Showing %d of %d %s. Raise the limit, or narrow the query.", limit, total, things))
	return limit
}

func (r *report) attach(meta *data.FrameMeta) {
	age := time.Since(r.taken).Round(time.Millisecond).Seconds()
	meta.ExecutedQueryString = strings.Join(r.commands, "\n")
	meta.Notices = r.notices
	meta.Custom = map[string]float64{"snapshotAgeSeconds": age}
	meta.Stats = []data.QueryStat{{FieldConfig: data.FieldConfig{DisplayName: "Snapshot age", Unit: "s"}, Value: age}}
}
