package lab

import (
	"fmt"
	"strings"
)

// traffic is what a demo's users submit, in turn. All of it ends within minutes.
var traffic = []struct {
	name, user, args string
	seconds, status  int
}{
	{"lattice", "alice", "-p long -N 2 --ntasks-per-node=3 --mem=6G -t 20", 600, 0},
	{"train", "alice", "-p gpu -c 6 --gres=gpu:a100:3 --mem=32G -t 15", 420, 0},
	{"align", "bob", "-a 1-6%3 --mem=1G -t 5", 90, 0},
	{"fit", "alice", "-c 1 -t 5", 5, 1},
	{"fold", "bob", "-p gpu -c 4 --gres=gpu:a100:2 --mem=16G -t 10", 240, 0},
	{"render", "bob", "-p gpu -c 4 --gres=gpu:t4:1 -t 10", 300, 0},
	{"plot", "alice", "-c 1 -t 5", 2, 0},
	{"assemble", "bob", "-p long -c 4 --mem=8G -t 10", 180, 0},
	{"anneal", "alice", "-p gpu -c 8 --gres=gpu:a40:1 -t 3", 900, 0}, // which runs out of time
	{"report", "alice", "--begin=now+10minutes -t 5", 60, 0},
}

// A job holds 50 MB, and works for a moment each second, so that its profile shows something.
const trafficScript = `held=$(head -c 50M /dev/zero | tr '\0' x); for i in $(seq %d); do head -c 2M /dev/zero | sha256sum; sleep 1; done; exit %d`

// TrafficKinds is the number of turns after which SubmitTraffic repeats itself.
func TrafficKinds() int { return len(traffic) }

// SubmitTraffic submits the job whose turn it is, unless the queue is long already.
func (l *Lab) SubmitTraffic(turn int) error {
	waiting, err := l.Run("squeue", "--noheader", "--states=PENDING", "--format=%i")
	if err != nil || len(strings.Fields(waiting)) >= len(traffic) {
		return err
	}
	job := traffic[turn%len(traffic)]
	_, err = l.Submit(job.user, job.name, fmt.Sprintf(trafficScript, job.seconds, job.status), strings.Fields(job.args)...)
	return err
}
