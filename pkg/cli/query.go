package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"time"

	"queuescope/pkg/query"
)

func (c console) query(ctx context.Context, args []string) error {
	var (
		t target
		q = query.Query{Format: "table"}
	)
	flags := flag.NewFlagSet("query", flag.ContinueOnError)
	t.declare(flags)
	declareQuery(flags, &q)
	from := flags.String("from", "1d", "start the time range at this `time`, such as 7d (ago) or 2026-03-01")
	to := flags.String("to", "now", "end the time range at this `time`")
	output := flags.String("o", "table", "print a `table`, csv or json")
	others, err := c.parse(flags, queryHelp(), args)
	if err != nil {
		return err
	}
	if len(others) > 1 {
		return usageError{fmt.Errorf("give one dataset, not %q: a flag takes one value, in quotes if it has spaces", others)}
	}
	q.Dataset = cmp.Or(others...)
	if err := readRange(&q, *from, *to); err != nil {
		return err
	}
	write, ok := writers[strings.ToLower(*output)]
	if !ok {
		return usageError{fmt.Errorf("cannot print %q: use -o table, csv or json", *output)}
	}
	if strings.EqualFold(*output, "table") && len(q.Metrics)+len(q.GroupBy) == 0 {
		q.Metrics = briefColumns(q.Dataset)
	}

	clusters, err := t.open()
	if err != nil {
		return err
	}
	defer clusters.Close()
	frames, err := clusters.Query(ctx, nil, q)
	if err != nil {
		return err
	}
	showTimesIn(q.From.Location(), frames[0])
	if err := write(c.out, frames[0]); err != nil {
		return fmt.Errorf("cannot write the answer: %w", err)
	}
	for _, notice := range frames[0].Meta.Notices {
		c.note("%s: %s\n", notice.Severity, printable(notice.Text))
	}
	return nil
}

func declareQuery(flags *flag.FlagSet, q *query.Query) {
	listFlag(flags, &q.HPC, "hpc", "ask only the cluster of this `name`")
	listFlag(flags, &q.JobIDs, "job", "show the job with this `id`, ended or not")
	listFlag(flags, &q.Metrics, "metric", "show a `column`, or an aggregate such as count or sum(cpus)")
	listFlag(flags, &q.GroupBy, "by", "group by a `column`")
	listFlag(flags, &q.Sort, "sort", "sort by a `metric`; with - in front, the largest first")
	flags.StringVar((*string)(&q.Limit), "limit", "", "print at most `n` rows (default 1000, or 10000 nodes)")
	flags.Func("where", "keep rows that meet a `condition`, such as state=RUNNING,PENDING or 'wait>2h'; may be repeated", func(text string) error {
		filter, err := parseCondition(text)
		q.Filters = append(q.Filters, filter)
		return err
	})
	flags.StringVar((*string)(&q.Step), "step", "", "divide the time range into steps of this `length`: 15m, 1h, 1d, 1w, 1M or all")
	flags.StringVar(&q.Timezone, "timezone", "UTC", "the IANA `zone` of days, weeks and months, of -from and -to, and of the times that are printed")
}

// readRange reads -from and -to, once the time zone is known.
func readRange(q *query.Query, from, to string) error {
	zone, err := query.LoadZone(q.Timezone)
	if err != nil {
		return usageError{err}
	}
	now := time.Now().In(zone)
	for text, moment := range map[*string]*time.Time{&from: &q.From, &to: &q.To} {
		var ok bool
		if *moment, ok = query.ParseTime("now-"+*text, now); !ok {
			*moment, ok = query.ParseTime(*text, now)
		}
		if !ok {
			return usageError{fmt.Errorf("cannot read the time %q: write a span such as 7d, or a date such as 2026-03-01", *text)}
		}
	}
	if !q.From.Before(q.To) {
		return usageError{errors.New("-from is not before -to: give an earlier -from")}
	}
	return nil
}

var conditionPattern = regexp.MustCompile(`(?s)^\s*(\w+)\s*(=~|!~|!=|<=|>=|==?|<|>)\s*(.*)$`)

func parseCondition(text string) (query.Filter, error) {
	m := conditionPattern.FindStringSubmatch(text)
	if m == nil {
		return query.Filter{}, errors.New("write a column, an operator and a value in quotes, as in 'cpus>=4'")
	}
	filter := query.Filter{Key: m[1], Operator: strings.Replace(m[2], "==", "=", 1), Values: []string{m[3]}}
	if filter.Operator == "=" || filter.Operator == "!=" {
		filter.Values = strings.Split(m[3], ",")
		for i, value := range filter.Values {
			filter.Values[i] = strings.TrimSpace(value)
		}
	}
	return filter, nil
}

// briefColumns picks what fits a terminal. A dataset that does not exist is left
// for the query to report.
func briefColumns(dataset string) []string {
	for _, d := range query.Schema() {
		if dataset == "" || strings.EqualFold(d.Name, dataset) {
			return d.Brief
		}
	}
	return nil
}

func queryHelp() string {
	var b strings.Builder
	b.WriteString("Usage: queuescope query TARGET [DATASET] [flags]\n\n" +
		"Without -metric, a table has a few columns, and csv and json have all.\n\nDatasets and their metrics:\n")
	for _, d := range query.Schema() {
		fmt.Fprintf(&b, "  %s: %s", d.Name, d.Help)
		width := 80
		var names []string
		for _, measure := range d.Measures {
			names = append(names, measure.Name)
		}
		for _, column := range d.Columns {
			if len(d.Measures) == 0 {
				names = append(names, column.Name)
			}
		}
		for _, name := range names {
			if width += len(name) + 1; width > 80 {
				b.WriteString("\n     ")
				width = len(name) + 6
			}
			b.WriteString(" " + name)
		}
		b.WriteString("\n")
	}
	return b.String()
}
