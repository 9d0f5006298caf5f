package pbs

import (
	"cmp"
	"strings"

	"queuescope/pkg/hpc"
)

// gpuTypeResources are names that sites give to the resource for a GPU's type. PBS has no standard one.
var gpuTypeResources = []string{"gpu_model", "gpu_type", "gputype"}

// addRequest sets the whole job's resources to what it has asked for.
func addRequest(j *hpc.Job, r record) {
	switch {
	case r["Resource_List.select"] != "":
		addSelect(j, r)
	case r["request_version"] != "2": // TORQUE's "qsub -L", whose request is not in Resource_List
		addNodeSpec(j, r)
	}
	setMemory(j, r)
}

// addSelect reads "2:ncpus=4:mem=1gb+ncpus=1". The server's own sums come first,
// since they include the site's defaults, but it sums only some resources.
func addSelect(j *hpc.Job, r record) {
	var (
		chunks, cpus, gpus, memory hpc.Number
		types                      []string
	)
	one, none := hpc.Num(1), hpc.Num(0)
	for chunk := range strings.SplitSeq(r["Resource_List.select"], "+") {
		count := leadingCount(chunk)
		chunks = chunks.Plus(count)
		cpus = cpus.Plus(times(count, hpc.ParseNumber(lookUp(chunk, ":", "ncpus")).Or(one)))
		gpus = gpus.Plus(times(count, hpc.ParseNumber(lookUp(chunk, ":", "ngpus")).Or(none)))
		memory = memory.Plus(times(count, parseSize(lookUp(chunk, ":", "mem"))))
		for _, name := range gpuTypeResources {
			if gpuType := lookUp(chunk, ":", name); gpuType != "" {
				types = append(types, gpuType)
			}
		}
	}
	if j.Nodes = chunks; strings.Contains(r["Resource_List.place"], "pack") {
		j.Nodes = one
	}
	j.CPUs = hpc.ParseNumber(r["Resource_List.ncpus"]).Or(cpus)
	j.GPUs = hpc.ParseNumber(r["Resource_List.ngpus"]).Or(gpus)
	j.GPUType, j.Memory = hpc.JoinNames(types), memory
}

// addNodeSpec reads "2:ppn=4:gpus=1+node07:ppn=2#shared", with procs and ncpus.
// A job that asks for none of them gets one CPU.
func addNodeSpec(j *hpc.Job, r record) {
	one, none := hpc.Num(1), hpc.Num(0)
	spec, _, _ := strings.Cut(r["Resource_List.nodes"], "#")
	j.GPUs = none
	for part := range strings.FieldsFuncSeq(spec, func(c rune) bool { return c == '+' }) {
		count := leadingCount(part)
		j.Nodes = j.Nodes.Plus(count)
		j.CPUs = j.CPUs.Plus(times(count, hpc.ParseNumber(lookUp(part, ":", "ppn")).Or(one)))
		j.GPUs = j.GPUs.Plus(times(count, hpc.ParseNumber(lookUp(part, ":", "gpus"))))
	}
	j.Nodes = j.Nodes.Or(one)
	if procs := hpc.ParseNumber(r["Resource_List.procs"]); procs.Float() > 0 {
		j.CPUs, j.Nodes = j.CPUs.Plus(procs), hpc.Number{} // on however many nodes it takes
	}
	// Beside ncpus, "nodes=1" is usually a queue's default.
	j.CPUs = hpc.Num(max(j.CPUs.Or(one).Float(), hpc.ParseNumber(r["Resource_List.ncpus"]).Or(none).Float()))
}

// addAllocation corrects the request by what a job was given: "n1/0-3+n2/0-3".
func addAllocation(j *hpc.Job, r record, t hpc.Texts) {
	hosts, cpus := parseHosts(r["exec_host"])
	j.NodeList, j.Nodes = t.Keep(strings.Join(hosts, ",")), hpc.Num(len(hosts))
	j.CPUs = cpus.Or(j.CPUs)
	if r["exec_gpus"] != "" {
		_, gpus := parseHosts(r["exec_gpus"])
		j.GPUs = gpus.Or(j.GPUs)
	}
	setMemory(j, r)
}

func setMemory(j *hpc.Job, r record) {
	j.Memory = cmp.Or(parseSize(r["Resource_List.mem"]), times(j.CPUs, parseSize(r["Resource_List.pmem"])), j.Memory)
}

// parseHosts returns each host once, in the order of the list, and the sum of their slots.
func parseHosts(list string) (hosts []string, slots hpc.Number) {
	seen, count := map[string]bool{}, 0.0
	for item := range strings.SplitSeq(list, "+") {
		host, numbers, _ := strings.Cut(item, "/")
		if count += countSlots(numbers); !seen[host] {
			hosts, seen[host] = append(hosts, host), true
		}
	}
	return hosts, hpc.Num(count)
}

// leadingCount is the number that a chunk starts with, or 1.
func leadingCount(chunk string) hpc.Number {
	first, _, _ := strings.Cut(chunk, ":")
	return hpc.ParseNumber(first).Or(hpc.Num(1))
}

func times(a, b hpc.Number) hpc.Number { return hpc.Num(a.Float() * b.Float()) }
