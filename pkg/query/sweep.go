package query

import "queuescope/pkg/hpc"

// phase is a stretch of a run's life.
type phase uint8

const (
	waiting phase = iota
	running
)

// timeOf returns when a row's runs had an event, if they had it and the row tells of it.
func (r row) timeOf(event hpc.Event) (at float64, happened bool) {
	if r.bundle != nil {
		return r.bundle.At, r.bundle.Event == event
	}
	job := r.job()
	t := [...]hpc.Time{hpc.Submitted: job.Submit, hpc.Started: job.Start, hpc.Ended: job.End}[event]
	return float64(t), t != 0
}

// changes returns when a row's runs entered a phase and left it, each only if it did.
func (r row) changes(in phase) (enter, leave float64, entered, left bool) {
	job := r.job()
	switch {
	case in == waiting && job.Start == 0:
		leave, left = r.timeOf(hpc.Ended)
	case in == waiting:
		leave, left = r.timeOf(hpc.Started)
	case job.Start == 0:
		return 0, 0, false, false
	default:
		enter, entered = r.timeOf(hpc.Started)
		leave, left = r.timeOf(hpc.Ended)
		// The scheduler tells how long a job was suspended, but not when. Taking
		// that off its end keeps its hours right.
		if r.bundle == nil && job.Elapsed.Known() && (left || job.State == hpc.Suspended) {
			if ranUntil := enter + job.Elapsed.Float(); !left || ranUntil < leave {
				leave, left = ranUntil, true
			}
		}
		return enter, max(leave, enter), entered, left
	}
	enter, entered = r.timeOf(hpc.Submitted)
	if r.bundle == nil && !entered {
		return 0, 0, false, false
	}
	return enter, max(leave, enter), entered, left
}

// integral adds up, for each step, a level that changes at given moments.
type integral struct {
	steps   *steps
	rise    []float64 // of the level, from the start of each step on
	partial []float64 // from the changes within each step
}

func newIntegral(s *steps) *integral {
	return &integral{s, make([]float64, s.count()+1), make([]float64, s.count())}
}

func (n *integral) change(at, by float64) {
	i := n.steps.index(at)
	if i >= len(n.partial) {
		return
	}
	if n.rise[i+1] += by; i >= 0 {
		n.partial[i] += by * (float64(n.steps.edges[i+1]) - at)
	}
}

func (n *integral) areas() []float64 {
	level := 0.0
	for i := range n.partial {
		level += n.rise[i]
		n.partial[i] += level * n.steps.length(i)
	}
	return n.partial
}

// sweep returns, for each step, the sum of the runs' weights times the seconds that
// they spent in a phase. It visits each run and each step once. A step is null if
// a run in it has no known weight, since the rest would pass for the whole.
func sweep(rows rows, s *steps, in phase, weight func(row) hpc.Number) []hpc.Number {
	known, unknown := newIntegral(s), newIntegral(s)
	for r := range rows.all {
		enter, leave, entered, left := r.changes(in)
		into, by := unknown, r.count()
		if w := weight(r); w.Known() {
			into, by = known, by*w.Float()
		}
		if entered {
			into.change(enter, by)
		}
		if left {
			into.change(leave, -by)
		}
	}
	values, missing := make([]hpc.Number, s.count()), unknown.areas()
	for i, area := range known.areas() {
		if missing[i] < 0.5 { // a bundle's mean time leaves a little dust
			values[i] = hpc.Num(max(area, 0))
		}
	}
	return values
}
