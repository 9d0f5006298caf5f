package metrics

import "queuescope/pkg/hpc"

// snapshot is a cluster's records, counted in one pass for all gauges.
type snapshot struct {
	jobs       map[jobKind]hpc.Number
	oldest     map[string]float64    // by partition
	nodes      map[string]hpc.Number // by state
	gpus       map[string]hpc.Pool   // by type
	capacity   hpc.Capacity
	partitions []hpc.Partition
}

// jobKind is all that the gauges tell jobs apart by.
type jobKind struct{ state, partition, account, reason string }

func count(jobs []hpc.Job, nodes []hpc.Node, partitions []hpc.Partition) *snapshot {
	s := &snapshot{
		jobs: map[jobKind]hpc.Number{}, oldest: map[string]float64{},
		nodes: map[string]hpc.Number{}, gpus: map[string]hpc.Pool{}, partitions: partitions,
	}
	for i := range jobs {
		s.addJob(&jobs[i])
	}
	for i := range nodes {
		s.addNode(&nodes[i])
	}
	return s
}

func (s *snapshot) addJob(j *hpc.Job) {
	kind := jobKind{j.State, j.Partition, j.Account, j.Reason}
	s.jobs[kind] = s.jobs[kind].Plus(hpc.Num(1))
	if wait := j.QueueWait(); j.InLine() && wait.Known() {
		for partition := range hpc.Names(j.Partition) {
			s.oldest[partition] = max(s.oldest[partition], wait.Float())
		}
	}
}

func (s *snapshot) addNode(n *hpc.Node) {
	s.nodes[n.State] = s.nodes[n.State].Plus(hpc.Num(1))
	s.capacity = s.capacity.Plus(n.Capacity)
	if n.GPUsByType == nil && n.GPUs.Total.Float() > 0 {
		s.gpus[n.GPUType] = s.gpus[n.GPUType].Plus(n.GPUs)
	}
	for name, pool := range n.GPUsByType {
		s.gpus[name] = s.gpus[name].Plus(pool)
	}
}
