package slurm

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"queuescope/pkg/hpc"
)

// FuzzJobs takes the fields of a record, split by bars.
func FuzzJobs(f *testing.F) {
	f.Add("7_[1-9:2%3]|7|x|u|g|a|q|p|CANCELLED by 1|None|5|1|2|3|4|1|1-00:00:00|0:9|n[1-2]|cpu=1|cpu=2,mem=1G,gres/gpu:a=1|00:01.5|1K|2M|cpu=00:00:01,mem=3")
	f.Add("7+1|8|PENDING|0|1|N/A|9|N/A|0:00|UNLIMITED|768|1|2|4|4|*|\xff|u|g|a|q|p,q|ReqNodeNotAvail, x|afterok:1||cpu=4|N/A|gres:gpu:a:2|N/A|N/A")
	f.Fuzz(func(t *testing.T, text string) {
		fill := func(fields []field) hpc.Output {
			filled, texts := values{}, strings.Split(text, "|")
			for i, f := range fields[:min(len(fields), len(texts))] {
				filled[f.name] = texts[i]
			}
			if len(texts[0]) > 14 { // a long range of tasks is only slow
				t.Skip()
			}
			return printed(record(fields, filled))
		}
		queued, _ := parseQueue(fill(new(queueRow).fields()), sep, 0)
		accounted, _ := parseAccounting(fill(new(accountingRow).fields(true)), sep, true, true)
		for _, job := range append(queued, accounted...) {
			require.True(t, utf8.ValidString(job.ID+job.Name+job.State+job.Reason+job.NodeList+job.GPUType))
			require.False(t, job.Wait().Float() < 0 || job.Elapsed.Float() < 0 || job.GPUs.Float() < 0)
		}
	})
}

func FuzzSite(f *testing.F) {
	f.Add("NodeName=n CPUAlloc=2 CPUTot=8 Gres=gpu:a:2(S:0) GresUsed=gpu:a:1(IDX:0) RealMemory=9 AllocMem=1 State=MIXED+DRAIN Reason=x [root@1]")
	f.Add("PartitionName=p MaxTime=1-00:00:00 State=UP\nSLURM_VERSION = 1\n\tLast cycle: 1")
	f.Add(" a|u||1|0.5|9|0.1|0.2")
	f.Add("7.batch|1K|2K|cpu=00:00:01,mem=3")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parsePartitions(printed(text))
		_, _ = parseShares(printed(text))
		_, _ = parseStats(printed(text))
		_, _ = parseConfig(printed(text))
		_, _ = parseSteps(printed(text))
		nodes, _ := parseNodes(printed(text))
		for _, n := range nodes {
			for _, p := range []hpc.Pool{n.CPUs, n.GPUs} {
				if p.Idle.Known() {
					require.InDelta(t, p.Total.Float(), p.Allocated.Float()+p.Idle.Float()+p.Unavailable.Float(), 1e-9*(1+p.Total.Float()))
				}
			}
		}
	})
}
