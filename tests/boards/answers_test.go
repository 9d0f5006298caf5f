package boards

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/assert"

	"queuescope/tests/host"
)

// answers are by the dashboard's name, a slash, and the query's.
type answers map[string]Answer

// open opens dashboards side by side, and wants no query to fail.
func open(t *testing.T, source host.Source, view View, names ...string) answers {
	t.Helper()
	var (
		wg  sync.WaitGroup
		mu  sync.Mutex
		all = answers{}
	)
	for _, name := range names {
		board := must(Load(name))(t)
		wg.Go(func() {
			got, err := board.Open(t.Context(), source, view)
			assert.NoError(t, err)
			mu.Lock()
			defer mu.Unlock()
			for query, answer := range got {
				all[name+"/"+query] = answer
			}
		})
	}
	wg.Wait()
	return all
}

// empty returns the names of the answers that have nothing but times, nulls and zeros. A wait of no seconds is data.
func (all answers) empty() (names []string) {
	for name, answer := range all {
		if !slices.ContainsFunc(answer.fields(), hasData) {
			names = append(names, name)
		}
	}
	return names
}

func hasData(field *data.Field) bool {
	for i := range field.Len() {
		if value, known := field.ConcreteAt(i); known && !field.Type().Time() && (value != 0.0 || field.Config.Unit == "s") {
			return true
		}
	}
	return false
}

func (a Answer) fields() (fields []*data.Field) {
	for _, frame := range a.Frames {
		fields = append(fields, frame.Fields...)
	}
	return fields
}

// lines spells an answer: a table's rows in the named columns, or each series' legend and sum.
func (a Answer) lines(columns ...string) (lines []string) {
	for _, frame := range a.Frames {
		if frame.Meta.Type == data.FrameTypeTimeSeriesMulti {
			if frame.Rows() > 0 {
				lines = append(lines, fmt.Sprintf("%s %.6g", frame.Fields[1].Config.DisplayNameFromDS, sum(frame.Fields[1])))
			}
			continue
		}
		for row := range frame.Rows() {
			var cells []string
			for _, field := range frame.Fields {
				if len(columns) == 0 || slices.Contains(columns, field.Name) {
					cells = append(cells, spell(field, row))
				}
			}
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	return lines
}

func spell(field *data.Field, row int) string {
	value, known := field.ConcreteAt(row)
	if !known {
		return "null"
	}
	switch value := value.(type) {
	case float64:
		return fmt.Sprintf("%.6g", value)
	case time.Time:
		return value.UTC().Format(time.RFC3339)
	}
	return fmt.Sprint(value)
}

func sum(field *data.Field) (total float64) {
	for i := range field.Len() {
		if value, known := field.ConcreteAt(i); known {
			total += value.(float64)
		}
	}
	return total
}

// shows compares an answer's lines. Columns to compare may follow its name, after a bar.
func (all answers) shows(t *testing.T, name string, want ...string) {
	t.Helper()
	query, columns, _ := strings.Cut(name, " | ")
	if assert.Contains(t, all, query) {
		assert.ElementsMatch(t, want, all[query].lines(strings.Fields(columns)...), name)
	}
}
