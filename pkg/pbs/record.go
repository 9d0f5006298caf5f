package pbs

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

var errFormat = errors.New(`the output is not PBS's: check that the command is PBS's own and not a wrapper, or set "scheduler" to the cluster's`)

// record is the attributes of one job, node, queue or server. A resource is named
// as in qstat's text: Resource_List.mem.
type record map[string]string

// heading is the key under which a record has its own name.
const heading = ""

// first returns the first of these attributes that is set.
func (r record) first(names ...string) string {
	for _, name := range names {
		if value := r[name]; value != "" {
			return value
		}
	}
	return ""
}

// wanted maps each attribute that is read to its own name, which saves making a
// string of it for every record. All others are dropped as they stream by:
// Variable_List can hold secrets.
type wanted map[string]string

func attributes(names ...string) wanted {
	w := wanted{}
	for _, name := range names {
		w[name] = name
	}
	return w
}

// format reads one kind of output. The record that visit gets is reused.
type format func(r io.Reader, want wanted, visit func(record) error) error

// maxOthers is to nodes and queues what hpc.MaxJobs is to jobs.
const maxOthers = 200_000

// atMost returns a visit that fails at the record after the last that is allowed.
func atMost(most int, noun string, visit func(record) error) func(record) error {
	count := 0
	return func(r record) error {
		if count++; count > most {
			return fmt.Errorf("the listing has more than %d %s, which is the limit", most, noun)
		}
		return visit(r)
	}
}

func valid(raw string) string { return strings.ToValidUTF8(raw, "\uFFFD") }
