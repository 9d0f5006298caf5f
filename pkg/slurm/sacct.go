package slurm

import (
	"context"
	"strconv"
	"strings"

	"queuescope/pkg/hpc"
)

// accountingRow is one record of sacct. Its fields are in every version.
type accountingRow struct {
	jobFields
	elapsed, requested, allocated string
}

func (r *accountingRow) fields() []field {
	return []field{
		{"JobID", &r.id}, {"JobIDRaw", &r.rawID}, {"JobName", &r.name},
		{"User", &r.user}, {"Group", &r.group}, {"Account", &r.account}, {"QOS", &r.qos}, {"Partition", &r.partition},
		{"State", &r.state}, {"Reason", &r.reason}, {"Priority", &r.priority},
		{"Submit", &r.submit}, {"Eligible", &r.eligible}, {"Start", &r.start}, {"End", &r.end},
		{"ElapsedRaw", &r.elapsed}, {"Timelimit", &r.timeLimit}, {"ExitCode", &r.exit},
		{"NodeList", &r.nodeList}, {"ReqTRES", &r.requested}, {"AllocTRES", &r.allocated},
	}
}

// AccountedJobs implements hpc.Scheduler.
func (s *Scheduler) AccountedJobs(ctx context.Context, numbers []uint64) (hpc.Listing[hpc.Job], error) {
	var ids []string
	for _, number := range numbers {
		if isJobNumber(number) {
			ids = append(ids, strconv.FormatUint(number, 10))
		}
	}
	if len(ids) == 0 {
		return hpc.Listing[hpc.Job]{}, nil
	}
	// There is no --starttime: it would hide jobs that were cancelled while held,
	// and slurmdbd finds ids by an index anyway.
	return s.sacct(ctx, "--jobs="+strings.Join(ids, ","))
}

func (s *Scheduler) sacct(ctx context.Context, args ...string) (hpc.Listing[hpc.Job], error) {
	separator := newSeparator()
	cmd := command(append([]string{"sacct", "--allusers", "--allocations", "--duplicates", "--noheader", "--parsable", "--noconvert",
		"--delimiter=" + separator, "--format=" + strings.Join(fieldNames(new(accountingRow).fields()), ",")}, args...)...)
	cmd.FailOn = "sacct: error:" // before 23.11, some errors leave the exit status at 0
	return list(ctx, s.runner, cmd, func(out hpc.Output) ([]hpc.Job, error) {
		return parseAccounting(out, separator, s.config.tracksGPUs)
	})
}

func parseAccounting(out hpc.Output, separator string, tracksGPUs bool) ([]hpc.Job, error) {
	var (
		jobs []hpc.Job
		row  accountingRow
	)
	t := texts{}
	err := eachRow(out, separator, row.fields(), func() (err error) {
		if row.state != hpc.Pending {
			row.reason = "" // accounting keeps the last reason for which the job waited
		}
		job := row.job(out.Now, t)
		job.ExpectedStart = 0
		tres := parseTRES(row.requested)
		if job.Start != 0 {
			job.Elapsed, tres = parseNumber(row.elapsed), parseTRES(row.allocated)
		}
		job.CPUs, job.Nodes, job.Memory = tres.cpus, tres.nodes, tres.memory
		job.GPUs, job.GPUType = tres.gpus, t.keep(tres.gpuType)
		if tracksGPUs {
			job.GPUs = job.GPUs.Or(hpc.Num(0))
		}
		jobs, err = appendJob(jobs, &job, row.id, t)
		return err
	})
	return jobs, err
}

// EndedJobs implements hpc.Scheduler.
func (s *Scheduler) EndedJobs(ctx context.Context, span hpc.Span, _ bool) (hpc.Listing[hpc.Job], error) {
	return s.sacct(ctx, "--state=BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,RV,TO", "--starttime=uts"+span.From.Number().String(), "--endtime=uts"+span.To.Number().String())
}
