package slurm

import (
	"context"
	"regexp"
	"strings"

	"queuescope/pkg/hpc"
)

// Nodes implements hpc.Scheduler. It asks scontrol, because sinfo repeats a node
// for each partition, leaves out those in none, and takes five times as long.
func (s *Scheduler) Nodes(ctx context.Context) (hpc.Listing[hpc.Node], error) {
	cmd := command("scontrol", "--all", "--details", "--oneliner", "show", "node")
	cmd.Volume = hpc.EveryNode
	return list(ctx, s.runner, cmd, parseNodes)
}

func parseNodes(out hpc.Output) ([]hpc.Node, error) {
	var nodes []hpc.Node
	t := hpc.Texts{}
	err := eachLine(out, func(line string) error {
		// Any other line is the rest of an administrator's comment.
		if strings.HasPrefix(line, "NodeName=") {
			nodes = append(nodes, parseNode(line, t))
		}
		return nil
	})
	return nodes, err
}

// reasonPattern matches "text [who@when]", and the text's further lines after it.
// Most versions add further fields to those that follow.
var reasonPattern = regexp.MustCompile(
	`^ Reason=(.*?)(?: \[\S*@([^\s\]]+)\](.*?)(?: [A-Z][A-Za-z]+=.*)?| (?:Comment|Extra|InstanceId|InstanceType|ReservationName|TLSCert\w+|Topology|Parameters)=.*)?$`)

func parseNode(line string, t hpc.Texts) hpc.Node {
	// Free text comes last, and may look like fields.
	end := len(line)
	for _, key := range []string{" Reason=", " Comment=", " Extra="} {
		if at := strings.Index(line[:end], key); at >= 0 {
			end = at
		}
	}
	values := keyValues(line[:end])
	gpus := parseGPUs(values["Gres"])
	state := parseNodeState(values["State"])
	n := hpc.Node{
		Name:        strings.Clone(values["NodeName"]),
		NativeState: t.Keep(values["State"]),
		Available:   state.takesJobs(),
		Partition:   t.Keep(parseText(values["Partitions"])),
		Features:    t.Keep(parseText(values["AvailableFeatures"])),
		GPUType:     t.Keep(gpus.types),
	}
	if m := reasonPattern.FindStringSubmatch(line[end:]); m != nil {
		n.Reason = t.Keep(strings.Join(append([]string{strings.TrimSpace(m[1])}, strings.Fields(m[3])...), " "))
		n.ReasonTime = parseTime(m[2])
	}
	// A node that is silent has only old readings, or a load of 0.00 for none at all.
	if free := parseMemory(values["FreeMem"]); free.Known() && !state.has("NOT_RESPONDING", "POWERED_DOWN") {
		n.CPULoad, n.MemoryFree = hpc.ParseNumber(values["CPULoad"]), free
	}

	pool := func(total, usable, allocated hpc.Number) hpc.Pool {
		if !n.Available {
			usable = hpc.Num(0)
		}
		return hpc.NewPool(total, usable, allocated)
	}
	none := hpc.Num(0)
	cpus, memory := hpc.ParseNumber(values["CPUTot"]), parseMemory(values["RealMemory"])
	n.CPUs = pool(cpus, hpc.ParseNumber(values["CPUEfctv"]).Or(cpus), hpc.ParseNumber(values["CPUAlloc"]))
	n.Memory = pool(memory, hpc.Num(memory.Float()-parseMemory(values["MemSpecLimit"]).Or(none).Float()), parseMemory(values["AllocMem"]))
	gpusUsed := parseGPUs(values["GresUsed"]).total().Or(parseTRES(values["AllocTRES"]).gpus).Or(none)
	n.GPUs = pool(gpus.total().Or(none), gpus.total().Or(none), gpusUsed)
	if strings.Contains(gpus.types, ",") {
		n.GPUsByType = map[string]hpc.Pool{}
		used := gpusByType(values["GresUsed"])
		for name, total := range gpusByType(values["Gres"]) {
			n.GPUsByType[t.Keep(name)] = pool(total, total, used[name].Or(none))
		}
	}
	n.State = t.Keep(state.name(n.CPUs.Allocated.Float() > 0))
	return n
}
