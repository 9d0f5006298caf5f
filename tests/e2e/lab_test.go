package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
)

// processesOf finds the processes whose arguments or environment name a lab's folder.
func processesOf(dir string) []string {
	var found []string
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		for _, file := range []string{"environ", "cmdline"} {
			if text, _ := os.ReadFile(filepath.Join(process, file)); strings.Contains(string(text), dir) {
				found = append(found, process)
				break
			}
		}
	}
	return found
}

func TestLabListensOnLoopbackOnly(t *testing.T) {
	sockets := map[string]bool{}
	for _, process := range processesOf(cluster.Dir) {
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			sockets[target] = true
		}
	}
	listening := 0
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if f := strings.Fields(line); f[3] == "0A" && sockets["socket:["+f[9]+"]"] {
				listening++
				assert.Regexp(t, `^0100007F:`, f[1])
			}
		}
	}
	assert.GreaterOrEqual(t, listening, 8, "slurmdbd, slurmctld, five slurmd and sshd")
}

func TestDemoShowsAnswersAndLeavesNothingAfterCtrlC(t *testing.T) {
	t.Parallel()
	demo := filepath.Join(t.TempDir(), "demo")
	out, err := exec.Command("go", "build", "-o", demo, filepath.Join(host.Root(), "tests", "demo")).CombinedOutput()
	require.NoError(t, err, string(out))

	cmd := exec.Command(demo)
	cmd.Env, cmd.Stderr = append(os.Environ(), "QUEUESCOPE_DEMO_STAY=1"), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	lines := bufio.NewScanner(must(cmd.StdoutPipe())(t))
	require.NoError(t, cmd.Start())
	printed, file, address := "", "", ""
	for address == "" && lines.Scan() {
		printed += lines.Text() + "\n"
		_, _ = fmt.Sscanf(lines.Text(), "  bin/queuescope query -config %s", &file)
		_, _ = fmt.Sscanf(lines.Text(), "  http://%s", &address)
	}
	require.NotEmpty(t, file, printed)
	assert.Regexp(t, `broken +FAILED +3`, printed)
	assert.Equal(t, "count\n30\n", queuescope(t, nil, "query", "-config", file, "-metric", "count", "-o", "csv").out)
	require.NotEmpty(t, processesOf(filepath.Dir(file)))
	for path, want := range map[string]string{"/": "Queuescope preview", "/api/datasources/uid/lab/health": "30 jobs"} {
		response, err := http.Get("http://" + address + path)
		require.NoError(t, err)
		assert.Contains(t, string(must(io.ReadAll(response.Body))(t)), want)
		require.NoError(t, response.Body.Close())
	}

	plugins := func() []string {
		return slices.DeleteFunc(processesOf("gpx_hpc_"), func(process string) bool {
			pid, _ := strconv.Atoi(filepath.Base(process))
			group, _ := syscall.Getpgid(pid)
			return group != cmd.Process.Pid
		})
	}
	require.Len(t, plugins(), 1)

	require.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	_ = cmd.Wait()
	assert.Empty(t, processesOf(filepath.Dir(file)))
	eventually(t, func(c *assert.CollectT) { assert.Empty(c, plugins()) })
	assert.NoDirExists(t, filepath.Dir(file))
	seesWorkload(t, monitor(cluster))
}
