package slurm

import (
	"context"
	"maps"
	"slices"
	"strings"

	"queuescope/pkg/hpc"
)

// stepUsage is what sacct and sstat print of a step's usage.
type stepUsage struct {
	cpuTime, maxRSS, maxVMem string
	totals                   string // TRESUsageInTot: summed over the step's tasks
}

func (u *stepUsage) addTo(job *hpc.Job) {
	cpuTime, memory := parseDuration(u.cpuTime), hpc.Number{}
	for entry := range strings.SplitSeq(u.totals, ",") {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "cpu":
			cpuTime = cpuTime.Or(parseDuration(value))
		case "mem":
			memory = parseBytes(value)
		}
	}
	rss := parseBytes(u.maxRSS)
	if !rss.Known() && cpuTime == hpc.Num(0) { // nothing was gathered
		return
	}
	sum := job.Used()
	larger := func(a, b hpc.Number) hpc.Number { return hpc.Num(max(a.Float(), b.Float())).Or(a).Or(b) }
	if memory.Known() { // of a step that runs, it is the present total and not the peak
		memory = larger(memory, rss)
	}
	job.Usage = &hpc.Usage{
		CPUTime: sum.CPUTime.Plus(cpuTime), MaxRSS: larger(sum.MaxRSS, rss),
		MaxVMem: larger(sum.MaxVMem, parseBytes(u.maxVMem)), PeakMemory: larger(sum.PeakMemory, memory),
	}
}

// parseBytes reads a size of which a bare number is bytes, as with --noconvert.
func parseBytes(text string) hpc.Number { return hpc.ParseNumber(text).Or(parseMemory(text)) }

// discardImpossible drops a CPU time that Slurm's counters have garbled. Without
// cgroups a job can use more than its CPUs, but not this much more.
func discardImpossible(job *hpc.Job) {
	if job.Usage != nil && job.Usage.CPUTime.Float() > 32*job.CPUs.Float()*(job.Elapsed.Float()+60) {
		job.Usage.CPUTime = hpc.Number{}
	}
}

// ShowsUsage implements hpc.UsageReader.
func (s *Scheduler) ShowsUsage(job *hpc.Job) bool {
	if job.Ended() {
		return job.Start != 0 && s.config.Accounting
	}
	return job.State == hpc.Running && (job.User == s.user || s.isAdministrator())
}

// Usage implements hpc.UsageReader. Accounting has the steps that have ended, and
// sstat asks the nodes about the others.
func (s *Scheduler) Usage(ctx context.Context, jobs []hpc.Job) (hpc.Listing[hpc.Job], error) {
	var (
		all      []*hpc.Job
		running  []uint64
		commands []string
	)
	jobs = slices.Clone(jobs)
	for i := range jobs {
		if all = append(all, &jobs[i]); !jobs[i].Ended() {
			running = append(running, jobs[i].RawID)
		}
	}
	if s.config.Accounting {
		command, err := s.addAccountedUsage(ctx, all)
		if err != nil {
			return hpc.Listing[hpc.Job]{}, err
		}
		commands = append(commands, command)
	}

	answered := map[uint64]bool{}
	if len(running) > 0 {
		// It complains about a job that has just ended, but succeeds.
		cmd := command("sstat", "--allsteps", "--noheader", "--parsable2", "--noconvert", "--jobs="+jobList(running), "--format=JobID,MaxRSS,MaxVMSize,TRESUsageInTot")
		steps, err := list(ctx, s.runner, cmd, parseSteps)
		if err != nil {
			return hpc.Listing[hpc.Job]{}, err
		}
		for _, step := range steps.Records {
			if job := step.owner(jobs); job != nil {
				step.addTo(job)
				answered[job.RawID] = true
			}
		}
		commands = append(commands, steps.Command)
	}

	listing := hpc.Listing[hpc.Job]{Command: strings.Join(commands, "; ")}
	for _, job := range jobs {
		// Of a running job, the ended steps alone would pass for the whole.
		if job.Ended() || answered[job.RawID] {
			discardImpossible(&job)
			listing.Records = append(listing.Records, job)
		}
	}
	return listing, nil
}

// addAccountedUsage gives runs the usage of all their steps that have ended.
func (s *Scheduler) addAccountedUsage(ctx context.Context, runs []*hpc.Job) (command string, err error) {
	found := map[uint64][]*hpc.Job{} // the runs of each raw id
	for _, run := range runs {
		found[run.RawID] = append(found[run.RawID], run)
	}
	for numbers := range slices.Chunk(slices.Sorted(maps.Keys(found)), hpc.MaxNumbers) {
		past, err := s.accounted(ctx, numbers, true)
		if err != nil {
			return "", err
		}
		for _, record := range past.Records {
			for _, run := range found[record.RawID] {
				if run.Submit == record.Submit {
					run.Usage = record.Usage
				}
			}
		}
		command = past.Command
	}
	return command, nil
}

// liveStep is one line of sstat.
type liveStep struct {
	job hpc.JobRef
	stepUsage
}

// owner allows for versions that print 12_3.0 in place of the raw id.
func (s *liveStep) owner(jobs []hpc.Job) *hpc.Job {
	for i := range jobs {
		if job := &jobs[i]; !job.Ended() && (job.Ref == s.job || s.job == hpc.JobRef{Number: job.RawID}) {
			return job
		}
	}
	return nil
}

func parseSteps(out hpc.Output) ([]liveStep, error) {
	var steps []liveStep
	err := eachLine(out, func(line string) error {
		f := strings.Split(line, "|")
		id, _, _ := strings.Cut(f[0], ".")
		ref, ok := parseID(id)
		if !ok || len(f) != 4 {
			return errFraming
		}
		steps = append(steps, liveStep{ref, stepUsage{maxRSS: f[1], maxVMem: f[2], totals: f[3]}})
		return nil
	})
	return steps, err
}
