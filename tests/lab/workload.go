package lab

import (
	"fmt"
	"slices"
	"strings"
)

// Workload maps the name of each job that was submitted to its id.
type Workload map[string]string

// AwkwardNames are the names of held jobs in the workload.
var AwkwardNames = []string{
	"a|b|c",
	"two\nlines\n999|forged|RUNNING",
	"bell\a tab\t escape\x1b[31m unit\x1f return\r",
	"latin-1 \xe9\xff",
	strings.Repeat("long ", 59) + "names",
	`=HYPERLINK("http://example.invalid")`,
	"<img src=x onerror=alert(1)>",
	"模拟, \"quoted\"",
}

const forever = "sleep 14000"

// workload is submitted in order. Each job has reached its states before the next
// is submitted, so that what runs where is always the same.
var workload = []struct {
	name, user, args, script string
	then                     string // a command for the administrator, which gets the id
	states                   string // of its tasks or components
}{
	{name: "done", user: "alice", args: "-w c1 -c 2 --mem=1G -t 10", script: "sleep 1", states: "COMPLETED"},
	{name: "broken", user: "bob", args: "-p gpu --gres=gpu:t4:1 -t 10", script: "exit 3", states: "FAILED"},
	{name: "killed", user: "bob", args: "-w c1 -t 10", script: "kill -9 $$", states: "FAILED"},
	{name: "withdrawn", user: "alice", args: "-H -c 3 -t 10", then: "scancel", states: "CANCELLED"},
	{name: "mpi", user: "alice", args: "-p long -w c[1-2] -N 2 --ntasks-per-node=2 --mem=2G -t 2-0", states: "RUNNING"},
	{name: "train", user: "alice", args: "-p gpu -c 4 --gres=gpu:a100:2 --mem=10G -t UNLIMITED", states: "RUNNING"},
	{name: "render", user: "bob", args: "-p gpu -w g2 -c 2 --gpus=t4:1 --mem-per-cpu=1500M -t 3:00:00", states: "RUNNING"},
	{name: "sweep", user: "bob", args: "-w c1 -a 1-5%2 -t 3:00:00", states: "PENDING PENDING PENDING RUNNING RUNNING"},
	{name: "coupled", user: "alice", args: "-w c2 -t 3:00:00 : -J coupled -A physics -p gpu -w g1 -c 2 -t 3:00:00", states: "RUNNING RUNNING"},
	{name: "hidden", user: "bob", args: "-p secret -t 3:00:00", states: "RUNNING"},
	{name: "paused", user: "bob", args: "-p gpu -w g2 -t 3:00:00", then: "scontrol suspend", states: "SUSPENDED"},
	{name: "either", user: "alice", args: "-p short,long -c 8 -t 60", states: "PENDING"},
	{name: "greedy", user: "bob", args: "-p gpu -n 2 --gpus-per-task=a100:2 -t 60", states: "PENDING"},
	{name: "behind", user: "bob", args: "-p long -c 8 -t 60 --nice=100", states: "PENDING"},
	{name: "sparse", user: "alice", args: "-H -a 1,5,10-30:10 -t 30", states: "PENDING PENDING PENDING PENDING PENDING"},
	{name: "after", user: "alice", args: "-d afterok:{mpi} -t 30", states: "PENDING"},
	{name: "later", user: "bob", args: "--begin=now+1day -t 30", states: "PENDING"},
}

var slurmAccounts = map[string]string{"alice": "physics", "bob": "biology"}

// Submit submits a job as user, and returns its id.
func (l *Lab) Submit(user, name, script string, args ...string) (string, error) {
	return l.Account(user).Run(slices.Concat(
		[]string{"sbatch", "--parsable", "--output=/dev/null", "--job-name=" + name, "--account=" + slurmAccounts[user]},
		args, []string{"--wrap=" + script})...)
}

// AwaitStates waits until a job's tasks are in states, which are sorted and joined by spaces.
func (l *Lab) AwaitStates(id, states string) error {
	return Await("job "+id+" to be "+states, func() error {
		out, err := l.Run("squeue", "--all", "--array", "--noheader", "--states=all", "--format=%T", "--jobs="+id)
		if got := strings.Join(slices.Sorted(strings.FieldsSeq(out)), " "); err == nil && got != states {
			if err = fmt.Errorf("it is %s", got); got == "FAILED" {
				err = fmt.Errorf("%w: %w", errExited, err)
			}
		}
		return err
	})
}

// SubmitWorkload drains a node, and submits jobs of every kind.
func (l *Lab) SubmitWorkload() (Workload, error) {
	if _, err := l.Run("scontrol", "update", "nodename=c3", "state=drain", "reason=bad DIMM, State=IDLE [slot 2]"); err != nil {
		return nil, err
	}
	ids := Workload{}
	for _, job := range workload {
		script := job.script
		if script == "" {
			script = forever
		}
		id, err := l.Submit(job.user, job.name, script, strings.Fields(strings.Replace(job.args, "{mpi}", ids["mpi"], 1))...)
		if err == nil && job.states == "SUSPENDED" {
			err = l.AwaitStates(id, "RUNNING")
		}
		if err == nil && job.then != "" {
			_, err = l.Run(append(strings.Fields(job.then), id)...)
		}
		if err == nil {
			err = l.AwaitStates(id, job.states)
		}
		if err != nil {
			return nil, fmt.Errorf("the job %s: %w", job.name, err)
		}
		ids[job.name] = id
	}
	for _, name := range AwkwardNames {
		id, err := l.Submit("bob", name, forever, "-H", "-c", "2", "-t", "30")
		if err != nil {
			return nil, err
		}
		ids[name] = id
	}
	return ids, Await("the scheduler to look at every job", func() error {
		out, err := l.Run("squeue", "--all", "--noheader", "--states=PENDING", "--format=%r")
		if err == nil && strings.Contains(out, "None") {
			err = fmt.Errorf("the reasons are %q", out)
		}
		return err
	})
}
