package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/lab"
)

func TestAccountingWithRulesOfItsOwn(t *testing.T) {
	t.Parallel()
	// Every command calls the leftover ControlMachine an error, and carries on.
	l := startLab(t, lab.Options{Conf: []string{"ControlMachine=localhost", "PrivateData=usage"}, Accounting: []string{"PrivateData=jobs"}})
	must(l.Run("sacctmgr", "--immediate", "modify", "user", l.Account("bob").Owner, "set", "AdminLevel=Operator"))(t)
	alice, bob := connect(l.SSH, l.Account("alice")), connect(l.SSH, l.Account("bob"))

	t.Run("what is hidden is told where it is hidden", func(t *testing.T) {
		assert.Empty(t, notices(frame(t, alice, `{}`)))
		assert.Contains(t, notices(frame(t, alice, `{"queryType": "history"}`)), "may see only its own jobs")
		assert.Contains(t, notices(frame(t, alice, `{"queryType": "fairshare"}`)), "other users' shares")
		if lab.IsRoot() { // otherwise Slurm knows bob by another name
			assert.Empty(t, notices(frame(t, bob, `{"queryType": "history"}`)))
			assert.Empty(t, notices(frame(t, bob, `{"queryType": "fairshare"}`)))
		}
	})

	t.Run("usage includes steps that ended before the range", func(t *testing.T) {
		now := time.Now().Unix()
		job := lab.PastJob{ID: 4711, User: "bob", Partition: "long", CPUs: 1, Submit: now - 40_000, Start: now - 40_000, End: now - 1000}
		require.NoError(t, l.AddToAccounting([]lab.PastJob{job}))
		for step, span := range [][2]int64{{job.Start, job.Start + 36_000}, {job.End - 100, job.End}} {
			must(l.Run("mariadb", "--no-defaults", "--socket="+l.Path("mariadb", "socket"), "--init-command=SET sql_mode=''", "slurm_acct_db", "-e", fmt.Sprintf(
				"INSERT INTO lab_step_table (job_db_inx, id_step, state, time_start, time_end, user_sec) SELECT job_db_inx, %d, 3, %d, %d, %d FROM lab_job_table",
				step, span[0], span[1], span[1]-span[0])))(t)
		}
		source := connect(l.SSH, l.Account("bob"))
		source.Range = backend.TimeRange{From: time.Unix(now-2000, 0), To: time.Unix(now, 0)}
		expect(t, rows(t, source, `{"queryType": "history", "metrics": ["cpu_time"]}`)[0], object{"job_id": "4711", "cpu_time": 36_100})
	})
}
