package replay

import (
	"fmt"
	"regexp"
	"strings"
)

// layout is how to take a server's listing of the queue apart.
type layout struct {
	line          string
	before, after string
	job           *regexp.Regexp // captures what is before and after the number
	variables     string         // what precedes a job's variables
}

var layouts = map[string]layout{
	OpenPBS: {"qstat -f -w -t", "", "", regexp.MustCompile(`(?s)(Job Id: )\d+(\..*?\n\n)`), "Variable_List = "},
	Torque:  {"qstat -x -t", "<Data>", "</Data>\n", regexp.MustCompile(`(?s)(<Job><Job_Id>)\d+(\..*?</Job>)`), "<Variable_List>"},
}

// Grown returns a server's "awkward" scene with a queue of count jobs that have not
// ended. They are its own, but for arrays, over and over under new numbers. Those
// that show their variables get a further one of padding bytes.
func Grown(server string, count, padding int) Recording {
	r, l := Load(server, "awkward"), layouts[server]
	var jobs [][]string
	for _, job := range l.job.FindAllStringSubmatch(r.Replies[l.line].Text, -1) {
		if !strings.Contains(job[0], "<job_state>C<") {
			job[2] = strings.Replace(job[2], l.variables, l.variables+"PADDING="+strings.Repeat("x", padding)+",", 1)
			jobs = append(jobs, job)
		}
	}
	var b strings.Builder
	b.WriteString(l.before)
	for i := range count {
		job := jobs[i%len(jobs)]
		fmt.Fprint(&b, job[1], 1000+i, job[2])
	}
	b.WriteString(l.after)
	return r.With(l.line, Reply{Text: b.String()})
}
