// Package replay stands in for PBS servers, which cannot be installed from a
// package. It answers with what real ones printed: testdata has the recordings, and
// for each server a truth.md that says what was submitted.
package replay

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"queuescope/pkg/hpc"
)

//go:embed testdata/*/index.tsv testdata/*/*/*
var testdata embed.FS

// The recorded servers.
const (
	OpenPBS = "openpbs"
	Torque  = "torque"
)

// Recording is a server at one moment.
type Recording struct {
	Now     hpc.Time
	Replies map[string]Reply // by command line
}

// Reply is what a command did. Text went to standard error if Status is not 0.
type Reply struct {
	Text   string
	Status int
}

// Load returns a server's scenes, such as "plain", "awkward", "empty" or
// "server_down". A later scene's replies take the place of an earlier one's.
func Load(server string, scenes ...string) Recording {
	r := Recording{Replies: map[string]Reply{}}
	for _, scene := range scenes {
		for line := range strings.Lines(read(server, "index.tsv")) {
			if f := strings.Split(strings.TrimSpace(line), "\t"); strings.HasPrefix(f[0], scene+"/") {
				status, _ := strconv.Atoi(f[2])
				epoch, _ := strconv.ParseInt(f[4], 10, 64)
				r.Replies[f[1]], r.Now = Reply{read(server, f[0]), status}, max(r.Now, hpc.Time(epoch))
			}
		}
	}
	if len(r.Replies) == 0 {
		panic(fmt.Sprintf("%s has no recording %q", server, scenes))
	}
	return r
}

func read(server, file string) string {
	text, err := testdata.ReadFile("testdata/" + server + "/" + file)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// With returns the recording with another reply to a command line.
func (r Recording) With(line string, reply Reply) Recording {
	r.Replies = maps.Clone(r.Replies)
	r.Replies[line] = reply
	return r
}

// Edited returns the recording with the first of some text replaced in a reply,
// for a setting that was not recorded.
func (r Recording) Edited(line, from, to string) Recording {
	reply := r.Replies[line]
	if !strings.Contains(reply.Text, from) {
		panic(fmt.Sprintf("the reply to %q does not have %q", line, from))
	}
	reply.Text = strings.Replace(reply.Text, from, to, 1)
	return r.With(line, reply)
}

// The recordings were made in New York, in winter.
const (
	recordedZone = "EST5"
	behindUTC    = 5 * time.Hour
)

var timePattern = regexp.MustCompile(`(?m) = \w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}$`)

// inUTC returns what the client prints under TZ=UTC. It converts the attributes
// that are times, and not the times within comments, which the server wrote.
func inUTC(text string) string {
	return timePattern.ReplaceAllStringFunc(text, func(match string) string {
		local, _ := time.Parse(" = "+time.ANSIC, match)
		return local.Add(behindUTC).Format(" = " + time.ANSIC)
	})
}

// Run makes the recording an hpc.Runner, for tests that need no SSH.
func (r Recording) Run(_ context.Context, command hpc.Command, parse func(hpc.Output) error) error {
	line := strings.Join(command.Args, " ")
	reply, recorded := r.Replies[line]
	switch {
	case !recorded:
		return fmt.Errorf("%s was not recorded", line)
	case reply.Status != 0:
		return &hpc.ExitError{Command: command.Args[0], Host: "replay", Status: strconv.Itoa(reply.Status), Stderr: reply.Text}
	case slices.Contains(command.Env, "TZ=UTC"):
		reply.Text = inUTC(reply.Text)
	}
	return parse(hpc.Output{Reader: strings.NewReader(reply.Text), Now: r.Now})
}
