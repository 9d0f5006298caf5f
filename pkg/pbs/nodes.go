package pbs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"queuescope/pkg/hpc"
)

// node is a node as pbsnodes tells of it.
type node struct {
	hpc.Node
	// gpuJobs are the jobs that may hold some of its GPUs, if pbsnodes does not say how many are held.
	gpuJobs []string
}

var nodeAttributes = attributes(append([]string{
	"name", "state", "power_state", "comment", "note", "last_state_change_time", "queue", "properties", "jobs", "np", "gpus", "status",
	"resources_available.ncpus", "resources_available.ngpus", "resources_available.mem", "resources_available.Qlist", "resources_available.qlist",
	"resources_assigned.ncpus", "resources_assigned.ngpus", "resources_assigned.mem",
}, gpuTypeAttributes...)...)

var gpuTypeAttributes = func() (names []string) {
	for _, name := range gpuTypeResources {
		names = append(names, "resources_available."+name)
	}
	return names
}()

// Nodes implements hpc.Scheduler.
func (s *Scheduler) Nodes(ctx context.Context) (hpc.Listing[hpc.Node], error) {
	nodes, err := list(ctx, s.runner, command(s.server.nodes), func(out hpc.Output) ([]node, error) {
		return s.server.parseNodes(out, *s.queues.Load())
	})
	if exit, ok := errors.AsType[*hpc.ExitError](err); ok && (strings.Contains(exit.Stderr, "no node list") || strings.Contains(exit.Stderr, "No nodes found")) {
		err = nil
	}
	if err == nil {
		err = s.countHeldGPUs(ctx, nodes.Records)
	}
	listing := hpc.Listing[hpc.Node]{Command: nodes.Command}
	if err != nil {
		return listing, err
	}
	for _, n := range nodes.Records {
		listing.Records = append(listing.Records, n.Node)
	}
	return listing, nil
}

func (f *flavour) parseNodes(out hpc.Output, queues []queue) ([]node, error) {
	var nodes []node
	t := hpc.Texts{}
	err := f.readNodes(out, nodeAttributes, atMost(maxOthers, "nodes", func(r record) error {
		if r["state"] == "" {
			return fmt.Errorf("%.60q is not a node with a state, so %w", r.first(heading, "name"), errFormat)
		}
		var served []string
		for i := range queues {
			if queues[i].runsOn(r) {
				served = append(served, queues[i].Name)
			}
		}
		n := parseNode(r, t)
		n.Partition = t.Keep(hpc.JoinNames(served))
		nodes = append(nodes, n)
		return nil
	}))
	return nodes, err
}

func parseNode(r record, t hpc.Texts) node {
	state := parseNodeState(r)
	n := node{Node: hpc.Node{
		Name:        valid(r.first(heading, "name")),
		NativeState: t.Keep(r["state"]),
		Available:   state.takesJobs(),
		Features:    t.Keep(r["properties"]),
		GPUType:     t.Keep(r.first(gpuTypeAttributes...)),
	}}
	if reason := r.first("comment", "note"); reason != "" && !n.Available {
		n.Reason, n.ReasonTime = t.Keep(reason), parseTime(r["last_state_change_time"])
	}
	if r["np"] != "" {
		n.addSlots(r, state)
	} else {
		n.addResources(r, state)
	}
	n.State = t.Keep(state.name(n.CPUs))
	return n
}

// addResources reads the capacity of a node of OpenPBS or PBS Professional.
func (n *node) addResources(r record, state nodeState) {
	none := hpc.Num(0)
	pool := func(total, assigned hpc.Number) hpc.Pool {
		if state.has("job-exclusive") {
			assigned = total // its job holds what it has not asked for too
		}
		return n.pool(total, assigned.Or(none))
	}
	n.CPUs = pool(hpc.ParseNumber(r["resources_available.ncpus"]), hpc.ParseNumber(r["resources_assigned.ncpus"]))
	n.GPUs = pool(hpc.ParseNumber(r["resources_available.ngpus"]).Or(none), hpc.ParseNumber(r["resources_assigned.ngpus"]))
	n.Memory = pool(parseSize(r["resources_available.mem"]), parseSize(r["resources_assigned.mem"]))
}

// addSlots reads the capacity of a node of TORQUE, whose jobs are "0-1,4/8.server,2/9.server".
func (n *node) addSlots(r record, state nodeState) {
	taken, gpus := 0.0, hpc.ParseNumber(r["gpus"]).Or(hpc.Num(0))
	for item := range hpc.Names(r["jobs"]) {
		slots, id, hasID := strings.Cut(strings.TrimSpace(item), "/")
		taken += countSlots(slots)
		if hasID && gpus.Float() > 0 {
			n.gpuJobs = append(n.gpuJobs, shortID(id))
		}
	}
	n.CPUs, n.GPUs = n.pool(hpc.ParseNumber(r["np"]), hpc.Num(taken)), n.pool(gpus, hpc.Num(0))

	// The server sets no memory aside for jobs, so only the total is known.
	status := func(key string) string { return lookUp(r["status"], ",", key) }
	n.Memory.Total = parseSize(status("physmem"))
	// A node that is down has only old readings.
	if !state.down() {
		swap := parseSize(status("totmem")).Float() - n.Memory.Total.Float()
		n.CPULoad, n.MemoryFree = hpc.ParseNumber(status("loadave")), hpc.Num(max(parseSize(status("availmem")).Float()-swap, 0))
	}
}

func (n *node) pool(total, allocated hpc.Number) hpc.Pool {
	if n.Available {
		return hpc.NewPool(total, total, allocated)
	}
	return hpc.NewPool(total, hpc.Num(0), allocated)
}
