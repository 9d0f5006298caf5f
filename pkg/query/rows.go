package query

import (
	"slices"
	"sort"

	"queuescope/pkg/cluster"
	"queuescope/pkg/hpc"
)

// row is a record, and the cluster that it comes from.
type row struct {
	cluster *cluster.Cluster
	record  any
	bundle  *hpc.Bundle // if the record stands for several runs
}

func (r row) job() *hpc.Job { return r.record.(*hpc.Job) }

// count returns how many records the row stands for.
func (r row) count() float64 {
	if r.bundle != nil {
		return r.bundle.Count
	}
	return 1
}

// source makes rows of records where they lie.
type source struct {
	length int
	at     func(place int) row
}

func sourceOf[T any](records []T, makeRow func(*T) row) source {
	return source{len(records), func(place int) row { return makeRow(&records[place]) }}
}

func bundleRows(c *cluster.Cluster, bundles []hpc.Bundle) source {
	return sourceOf(bundles, func(b *hpc.Bundle) row { return row{cluster: c, record: &b.Job, bundle: b} })
}

func concat(sources ...source) source {
	sources = slices.DeleteFunc(sources, func(s source) bool { return s.length == 0 })
	if len(sources) == 1 {
		return sources[0]
	}
	starts, length := make([]int, len(sources)), 0
	for i, s := range sources {
		starts[i], length = length, length+s.length
	}
	return source{length, func(place int) row {
		i := sort.SearchInts(starts, place+1) - 1
		return sources[i].at(place - starts[i])
	}}
}

// rows are some of a source's rows. Their places take an eighth of the memory that they would.
type rows struct {
	source func(place int) row
	places []int32
}

func (s source) rows() rows {
	places := make([]int32, s.length)
	for place := range places {
		places[place] = int32(place)
	}
	return rows{s.at, places}
}

func (r rows) count() int { return len(r.places) }

func (r rows) at(index int) row { return r.source(int(r.places[index])) }

func (r rows) all(yield func(row) bool) {
	for _, place := range r.places {
		if !yield(r.source(int(place))) {
			return
		}
	}
}
