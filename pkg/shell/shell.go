// Package shell runs commands in an account's login environment, over any
// transport, and tells their output from whatever else the account prints.
package shell

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"queuescope/pkg/hpc"
)

// Runner is an hpc.Runner. It must not be copied.
type Runner struct {
	Transport hpc.Transport
	Modules   []string // loaded first
	Path      []string // put in front of PATH

	mu         sync.Mutex
	exports    string
	exportedAt time.Time
}

var errTimeout = errors.New("did not finish in time")

// Run implements hpc.Runner.
func (r *Runner) Run(ctx context.Context, command hpc.Command, parse func(hpc.Output) error) error {
	environment, err := r.environment(ctx)
	if err != nil {
		return err
	}
	err = r.run(ctx, command, commandScript(command, environment), parse)
	if errors.Is(err, hpc.ErrNotFound) || hpc.FailedStep(err) != hpc.StepScheduler {
		r.forgetEnvironment()
	}
	return err
}

// run runs script, which command stands for in messages.
func (r *Runner) run(ctx context.Context, command hpc.Command, script string, parse func(hpc.Output) error) error {
	limit := time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline)
	}
	// The marker is new each time, so that no job's name can hold it.
	marker := rand.Text()
	var noise tail
	stream, err := r.Transport.Open(ctx, framed(script, marker, limit), &noise)
	if err != nil {
		return err
	}
	out := &output{host: r.Transport.Host(), name: command.Args[0], failOn: command.FailOn, source: bufio.NewReaderSize(stream, 64<<10), marker: "\n" + marker}
	began, err := out.read(&noise, parse)
	_ = stream.Close() // the markers have told how the command ended

	host := out.host
	switch {
	case !errors.Is(err, errCutOff):
		return err
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil:
		return fmt.Errorf(`%s on %s %w and was stopped: check the scheduler, or raise "timeoutSeconds"`, out.name, host, errTimeout)
	case began:
		return hpc.StepConnection.Errorf("the output of %s on %s was cut off: the connection or the command was ended; try again", out.name, host)
	}
	return hpc.StepLogin.Errorf("the session on %s ended at once (it printed %q): check that the account may run commands", host, noise.String())
}

// output is a command's standard output. It ends with io.EOF only if the command succeeded.
type output struct {
	host   string
	name   string
	failOn string
	source *bufio.Reader
	marker string
	body   io.Reader
	err    error
}

func (o *output) until(word string) io.Reader {
	return &until{source: o.source, marker: []byte(o.marker + " " + word)}
}

func (o *output) read(noise io.Writer, parse func(hpc.Output) error) (began bool, err error) {
	if _, err := io.Copy(noise, o.until("begin ")); err != nil {
		rest, _ := o.source.Peek(o.source.Buffered())
		_, _ = noise.Write(rest)
		return false, err
	}
	clock, err := o.line()
	if err != nil {
		return false, err
	}
	now, err := strconv.ParseInt(clock, 10, 64)
	if err != nil {
		now = time.Now().Unix()
	}
	o.body = o.until("end ")
	err = parse(hpc.Output{Reader: o, Now: hpc.Time(now)})
	if err == nil {
		_, _ = io.Copy(io.Discard, o)
	} else {
		// A failing command may print its complaint where records were expected.
		_, _ = io.CopyN(io.Discard, o, 1<<20)
	}
	if o.err != nil && !errors.Is(o.err, io.EOF) {
		return true, o.err
	}
	return true, err
}

func (o *output) line() (string, error) {
	line, err := o.source.ReadSlice('\n')
	if err != nil {
		return "", errCutOff
	}
	return strings.TrimSpace(string(line)), nil
}

func (o *output) Read(p []byte) (n int, err error) {
	if o.err != nil {
		return 0, o.err
	}
	n, o.err = o.body.Read(p)
	if errors.Is(o.err, io.EOF) {
		o.err = o.outcome()
	}
	return n, o.err
}

// outcome reads the exit status and standard error, and is io.EOF on success.
func (o *output) outcome() error {
	status, err := o.line()
	if err != nil {
		return err
	}
	var stderr tail
	if _, err := io.Copy(&stderr, o.until("done")); err != nil {
		return err
	}
	host, said := o.host, stderr.String()
	switch {
	case status == "0" && (o.failOn == "" || !strings.Contains(said, o.failOn)):
		return io.EOF
	case status == "127" && strings.Contains(said, "not found"):
		return fmt.Errorf(`%s %w on %s: name its module in "Modules", or its folder in "Path"`, o.name, hpc.ErrNotFound, host)
	}
	return &hpc.ExitError{Command: o.name, Host: host, Status: status, Stderr: said}
}
