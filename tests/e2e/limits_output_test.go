package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/lab"
	"queuescope/tests/replay"
)

// Commands that print for ever. Lines of 1,000 bytes reach a limit sooner than short ones.
const (
	endlessLines = `/usr/bin/yes "$(printf %1000s x)"`
	endlessLine  = `cat /dev/zero`
)

// flood is a command line that runs a script in place of the scheduler's own command.
type flood struct {
	scheduler, program, args string // args is a pattern for sh's "case"
	script                   string
	query, want              string
	memory                   uint64 // 256 MiB unless it is set
}

// start returns a login node, and an account on it that has the flood in the folder that the setting names.
func (f flood) start(t *testing.T) (*lab.Server, *lab.Account, object) {
	t.Helper()
	var (
		server  *lab.Server
		account *lab.Account
		bin     = lab.SlurmPrefix() + "/bin"
	)
	if f.scheduler == "slurm" {
		server, account = startSSH(t), newAccount(t, "bash", nil)
	} else {
		node := must(replay.Start(cluster))(t)
		t.Cleanup(node.Stop)
		server, account, bin = node.Server, must(node.AddAccount(unique("pbs"), replay.Load(f.scheduler, "plain")))(t).Account, node.Bin()
	}
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in %s) : >\"$HOME/began\"; %s; exit ;; esac\nexec %s/%s \"$@\"\n", f.args, f.script, bin, f.program)
	require.NoError(t, os.Mkdir(account.Home+"/bin", 0o755))
	require.NoError(t, os.WriteFile(account.Home+"/bin/"+f.program, []byte(script), 0o755))
	return server, account, object{"path": account.Home + "/bin"}
}

func TestEndlessOutputIsRefused(t *testing.T) {
	t.Parallel()
	const (
		nodes   = `{"queryType": "nodes"}`
		pbsJobs = `"-f -w -t"`
		xmlJobs = `"-x -t"`
		pbsJob  = `printf 'Job Id: 1.s\n    Variable_List = '; `
	)
	for name, f := range map[string]flood{
		"squeue, lines":     {"slurm", "squeue", "*", endlessLines, `{}`, "a record is longer than 4 MiB", 0},
		"squeue, one line":  {"slurm", "squeue", "*", endlessLine, `{}`, "a record is longer than 4 MiB", 0},
		"sacct, lines":      {"slurm", "sacct", "*", endlessLines, `{"queryType": "history"}`, "a record is longer than 4 MiB", 0},
		"scontrol, lines":   {"slurm", "scontrol", "*node", endlessLines, nodes, "scontrol printed more than 256 MiB", 0},
		"scontrol, nodes":   {"slurm", "scontrol", "*node", "yes NodeName=n", nodes, "more than 500000 lines", gib},
		"qstat, lines":      {replay.OpenPBS, "qstat", pbsJobs, endlessLines, `{}`, "does not start a record", 0},
		"qstat, one job":    {replay.OpenPBS, "qstat", pbsJobs, pbsJob + endlessLines, `{}`, "a record is longer than 240 MiB", 0},
		"qstat, one line":   {replay.OpenPBS, "qstat", pbsJobs, endlessLine, `{}`, "a record is longer than 240 MiB", 0},
		"qstat, XML":        {replay.Torque, "qstat", xmlJobs, `printf '<Data><Job>'; ` + endlessLines, `{}`, "a record is longer than 240 MiB", 0},
		"qstat, nested XML": {replay.Torque, "qstat", xmlJobs, `/usr/bin/yes '<Data>'`, `{}`, "nested 16 deep", 0},
		"pbsnodes, nodes":   {replay.OpenPBS, "pbsnodes", "*", `/usr/bin/yes "$(printf '\nn1\n     state = free')"`, nodes, "more than 200000 nodes", 512 * mib},
		"qstat, an array":   {replay.OpenPBS, "qstat", pbsJobs, `printf 'Job Id: 1[0-4000000000].s\n    job_state = Q\n'`, `{}`, "is not a job with a state", 0},
	} {
		t.Run(name, func(t *testing.T) {
			server, account, path := f.start(t)
			source := unhurried(cappedPlugin(t, max(f.memory, 256*mib)), server, account, path)
			refuses(t, source, f.query, f.want)
			leavesNothing(t, server)
			expect(t, rows(t, source, `{"queryType": "scheduler"}`)[0], object{"up": 1})
		})
	}
}

// The login node holds standard error back until the command has ended, so only the timeout can end these.
func TestEndlessComplaintsAreStopped(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]flood{
		"squeue, lines":    {scheduler: "slurm", program: "squeue", args: "*", script: endlessLines + " >&2"},
		"squeue, one line": {scheduler: "slurm", program: "squeue", args: "*", script: endlessLine + " >&2"},
		"qstat, lines":     {scheduler: replay.OpenPBS, program: "qstat", args: "*-t", script: endlessLines + " >&2"},
		"qstat, one line":  {scheduler: replay.Torque, program: "qstat", args: "*-t", script: endlessLine + " >&2"},
	} {
		t.Run(name, func(t *testing.T) {
			server, account, path := f.start(t)
			source := unhurried(cappedPlugin(t, 256*mib), server, account, path, uncached, object{"timeoutSeconds": 1})
			eventually(t, func(c *assert.CollectT) { // a slow machine may not get as far the first time
				refuses(t, source, `{}`, "in time|no answer within")
				assert.FileExists(c, account.Home+"/began")
			})
			leavesNothing(t, server)
		})
	}
}

func TestTooManyJobsAreRefused(t *testing.T) {
	t.Parallel()
	const want = "the listing has more than 2000000 jobs"
	account, path := withArray(t, "later", "1_[0-4000000000]", `printf '%s\n'`)
	refuses(t, unhurried(cappedPlugin(t, 256*mib), cluster.SSH, account, path), `{}`, want)

	account, path = withArray(t, "later", "1_[0-999]", "exec yes")
	refuses(t, unhurried(cappedPlugin(t, gib), cluster.SSH, account, path), `{}`, want)

	server, account, path := flood{scheduler: replay.OpenPBS, program: "qstat", args: "*-t", script: `/usr/bin/yes "$(printf '\nJob Id: 1.s\n    job_state = Q')"`}.start(t)
	refuses(t, unhurried(cappedPlugin(t, gib), server, account, path), `{}`, want)
}
