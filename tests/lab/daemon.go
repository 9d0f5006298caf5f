package lab

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

var errExited = errors.New("it has exited")

// Daemon is one of the lab's servers.
type Daemon struct {
	name, logPath string
	env, args     []string
	ready         func() error

	keeper *os.Process
	leash  io.Closer
	exited chan struct{}
}

// StartDaemon runs a program until the lab stops, and waits until ready succeeds.
func (l *Lab) StartDaemon(name string, env []string, ready func() error, args ...string) (*Daemon, error) {
	d := &Daemon{
		name: name, logPath: l.Path(name + ".log"), ready: ready,
		env: slices.Concat(l.env, env), args: append([]string{keeperName, program(args[0])}, args[1:]...),
	}
	l.mu.Lock()
	err := errors.New("the lab has stopped")
	if !l.stopped {
		if err = d.launch(); err == nil {
			l.daemons = append(l.daemons, d)
		}
	}
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return d, d.await()
}

// Daemon returns the server of this name, such as slurmctld.
func (l *Lab) Daemon(name string) *Daemon {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.daemons[slices.IndexFunc(l.daemons, func(d *Daemon) bool { return d.name == name })]
}

func (d *Daemon) launch() error {
	log, err := os.OpenFile(d.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // the keeper has its own copy
	// In a session of its own, the keeper outlives a Ctrl-C for long enough to do its work.
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: d.args, Env: d.env, Dir: "/", Stderr: log, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if d.leash, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	d.keeper, d.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	return nil
}

func (d *Daemon) await() error {
	err := Await(d.name, func() error {
		select {
		case <-d.exited:
			return errExited
		default:
			return d.ready()
		}
	})
	if err != nil {
		log := d.Log()
		return fmt.Errorf("%w\n%s", err, log[max(len(log)-3000, 0):])
	}
	return nil
}

// Stop kills the daemon and all that it has started.
func (d *Daemon) Stop() {
	_ = d.leash.Close()
	<-d.exited
}

// Restart starts the daemon again, after stopping it if need be.
func (d *Daemon) Restart() error {
	d.Stop()
	if err := d.launch(); err != nil {
		return err
	}
	return d.await()
}

// Freeze suspends the daemon and all that it has started: its port stays open, and nothing answers.
func (d *Daemon) Freeze() { d.signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (d *Daemon) Thaw() { d.signal(syscall.SIGCONT) }

func (d *Daemon) signal(signal syscall.Signal) {
	for _, pid := range descendants(d.keeper.Pid) {
		_ = syscall.Kill(pid, signal) // it may have ended meanwhile
	}
}

// Processes returns the command lines of the daemon and all that it has started.
func (d *Daemon) Processes() []string {
	var lines []string
	for _, pid := range descendants(d.keeper.Pid) {
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); len(line) > 0 {
			lines = append(lines, strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " ")))
		}
	}
	return lines
}

// Log returns what the daemon has printed.
func (d *Daemon) Log() string {
	text, _ := os.ReadFile(d.logPath)
	return string(text)
}

// Listening returns a check that a server accepts connections.
func Listening(network, address string) func() error {
	return func() error {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
