package e2e

import (
	"os"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

// TestFaults is not parallel, so that every new goroutine is its own. The stores'
// faults are in TestHistory, which has the stores.
func TestFaults(t *testing.T) {
	earlier := goleak.IgnoreCurrent()
	sideBySide(t, map[string]func(*testing.T){
		"sshd restarts":               testSSHRestarts,
		"the connection falls silent": testConnectionFallsSilent,
		"the server never speaks":     testServerNeverSpeaks,
		"Slurm's daemons fail":        testSlurmFails,
		"one of three clusters hangs": testOneClusterHangs,
		"Vault is sealed, or hangs":   testVaultFails,
		"settings change under load":  testSettingsChange,
		"the plugin stops under load": testStopUnderLoad,
	})
	require.NoError(t, lab.Await("the goroutines to end", func() error { return goleak.Find(earlier) }))
}

// pausable is an account whose squeue can be held up in the middle of its output.
type pausable struct {
	*lab.Account
	path object
}

func newPausable(t *testing.T) pausable {
	t.Helper()
	account, path := withSqueue(t, `"$real" "$@" | {
	IFS= read -r first; printf '%s\n' "$first"
	if mv "$HOME/pause" "$HOME/paused" 2>/dev/null; then while [ -e "$HOME/paused" ]; do sleep 0.1; done; fi
	cat
}`)
	return pausable{account, path}
}

type reply struct {
	rows []object
	err  error
}

// hold sends a rule's query to alpha, and returns once its squeue is held up.
func (p pausable) hold(t *testing.T, source host.Source) <-chan reply {
	t.Helper()
	require.NoError(t, os.WriteFile(p.Home+"/pause", nil, 0o644))
	replied := make(chan reply, 1)
	go func() {
		frames, err := source.Query(t.Context(), `{"format": "numeric", "hpc": "alpha"}`)
		if err != nil {
			replied <- reply{err: err}
			return
		}
		replied <- reply{rows: rowsOf(frames[0])}
	}()
	eventually(t, func(c *assert.CollectT) { assert.FileExists(c, p.Home+"/paused") })
	return replied
}

func (p pausable) release(t *testing.T) {
	t.Helper()
	require.NoError(t, os.Remove(p.Home+"/paused"))
}

var (
	patient     = object{"timeoutSeconds": 3600}
	wholeAnswer = reply{rows: []object{{"value": float64(workloadSize)}}}
)

func testSSHRestarts(t *testing.T) {
	r, account := newRig(t, cluster), newPausable(t)
	source := r.connect(account.Account, account.path, patient)
	answers(t, source, workloadSize)

	require.NoError(t, r.server.Restart())
	assert.Equal(t, wholeAnswer.rows, rows(t, source, `{"format": "numeric"}`), "between two queries, nobody notices")
	assert.Equal(t, 2, r.server.Logins())

	held := account.hold(t, source)
	r.server.Stop()
	assert.ErrorContains(t, (<-held).err, "was cut off")
	isDown(t, source, workloadSize, "no SSH session with")

	require.NoError(t, r.server.Restart())
	answers(t, source, workloadSize)
	r.comesToRest(t, 1)
}

func testConnectionFallsSilent(t *testing.T) {
	r, account := newRig(t, cluster), newPausable(t)
	source := r.connect(account.Account, account.path, object{"timeoutSeconds": 2 * rigTimeout})
	answers(t, source, workloadSize)

	held := account.hold(t, source)
	r.link.silent.Store(true)
	assert.Regexp(t, "did not finish in time|no answer within|was cut off", (<-held).err)
	leavesNothing(t, r.server) // although no word of the end has reached the login node
	isDown(t, source, workloadSize, "in time|no answer within|still connecting")

	r.link.silent.Store(false)
	answers(t, source, workloadSize)
	r.comesToRest(t, 1)
}

func testServerNeverSpeaks(t *testing.T) {
	r := newRig(t, cluster)
	r.link.silent.Store(true)
	source := r.connect(cluster.Monitor)
	frames, err := source.Query(inTime(t), `{}`)
	assert.Empty(t, frames)
	assert.Regexp(t, "alpha: ("+r.link.address+" accepted the connection but did not answer in time|no answer within)", err)
	r.comesToRest(t, 0)

	r.link.silent.Store(false)
	answers(t, source, workloadSize)
	r.comesToRest(t, 1)
}

func testOneClusterHangs(t *testing.T) {
	r, account := newRig(t, cluster), newPausable(t)
	sound := with(patient, object{"secretsName": "sound"})
	source := r.plugin.NewSource(
		object{"clusters": []any{r.cluster("alpha", account.Account, account.path, patient), r.cluster("beta", cluster.Monitor, sound), r.cluster("gamma", cluster.Monitor, sound)}},
		map[string]string{"alpha.privateKey": account.PrivateKey, "sound.privateKey": cluster.Monitor.PrivateKey})

	// Alpha has an hour, so whatever waited for it would not come back.
	held := account.hold(t, source)
	assert.Equal(t, []object{{"value": 2.0 * workloadSize}}, rowsOf(must(source.Query(inTime(t), `{"format": "numeric", "hpc": "beta, gamma"}`))(t)[0]))
	assert.Equal(t, sums{"beta": 1, "gamma": 1}, parseScrape(t, scrapeText(t, source, "metrics?hpc=beta&hpc=gamma")).by("hpc_up", "hpc"))
	assert.Empty(t, held)
	account.release(t)
	assert.Equal(t, wholeAnswer, <-held)
	r.comesToRest(t, 3)

	// A panel of all three gets the other two once the timeout is over.
	mute := newLink(t, r.server.Address)
	mute.silent.Store(true)
	source = source.Saved(
		object{"clusters": []any{r.cluster("alpha", cluster.Monitor, sound, object{"host": mute.address, "timeoutSeconds": 10}), r.cluster("beta", cluster.Monitor, sound), r.cluster("gamma", cluster.Monitor, sound)}},
		source.Settings.DecryptedSecureJSONData)
	f := must(source.Query(inTime(t), `{"groupBy": "hpc"}`))(t)[0]
	assert.Equal(t, []object{{"hpc": "beta", "count": 30.0}, {"hpc": "gamma", "count": 30.0}}, rowsOf(f))
	assert.Regexp(t, `alpha: .* \(its rows are left out\)`, notices(f))
	eventually(t, func(c *assert.CollectT) { assert.Zero(c, mute.open.Load()) })
	assert.Equal(t, rowsOf(f), rows(t, source, `{"groupBy": "hpc"}`))
	assert.EqualValues(t, 1, mute.open.Load(), "the next one does not wait for the new attempt to end")
	r.comesToRest(t, 2)
}

func testSlurmFails(t *testing.T) {
	l := startLab(t, lab.Options{Conf: []string{"MinJobAge=2"}})
	held, ended := must(l.Submit("alice", "held", "true", "-H"))(t), must(l.Submit("alice", "ended", "true", "-H"))(t)
	must(l.Run("scancel", ended))(t)
	controller, accounting := l.Daemon("slurmctld"), l.Daemon("slurmdbd")
	r := newRig(t, l)
	// squeue gives up by itself after 10 seconds.
	source, both := r.connect(l.Monitor, object{"timeoutSeconds": 13}), `"jobIds": ["`+held+`", "`+ended+`"]`
	const history = `{"queryType": "history", "format": "numeric"}`
	recovers := func() {
		answers(t, source, 1)
		eventually(t, func(c *assert.CollectT) {
			frames, err := source.Query(t.Context(), history)
			require.NoError(c, err)
			assert.Equal(c, []object{{"value": 1.0}}, rowsOf(frames[0]))
		})
		r.comesToRest(t, 1)
	}
	recovers()

	controller.Freeze()
	accounting.Freeze()
	sideBySide(t, map[string]func(*testing.T){
		"slurmctld is frozen": func(t *testing.T) { isDown(t, source, 1, "squeue .*(timed out|in time)|no answer within") },
		"slurmdbd is frozen": func(t *testing.T) {
			_, err := source.Query(inTime(t), history)
			assert.Regexp(t, "sacct .* did not finish in time|no answer within", err)
		},
	})
	leavesNothing(t, r.server)
	controller.Thaw()
	accounting.Thaw()
	recovers()

	awaitForgotten(t, l, ended)
	accounting.Stop()
	answers(t, source, 1)
	f := frame(t, source, `{%s}`, both)
	assert.Equal(t, []any{held}, column(rowsOf(f), "job_id"))
	assert.Contains(t, notices(f), "jobs that have ended may be missing: sacct failed")
	assert.NotContains(t, notices(f), "No job was found")
	assert.Contains(t, health(t, source, backend.HealthStatusOk), "accounting does not answer")
	assert.Contains(t, failure(t, source, `{"format": "numeric", `+both+`}`), "sacct failed")
	assert.Contains(t, failure(t, source, history), "sacct failed")
	require.NoError(t, accounting.Restart())
	recovers()
	assert.Equal(t, []any{held, ended}, column(rows(t, source, `{%s}`, both), "job_id"))

	controller.Stop()
	isDown(t, source, 1, "squeue|no answer within")
	require.NoError(t, controller.Restart())
	recovers()
	assert.Equal(t, 1, r.server.Logins())
}
