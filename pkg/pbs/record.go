package pbs

import (
	"bufio"
	"errors"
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

// maxValue is far above the length of the largest job's list of hosts.
const maxValue = 16 << 20

// pieces splits a stream at a byte. Unlike a bufio.Scanner it fails on no length,
// since any user can make a piece long: of one above maxValue it drops the middle.
type pieces struct {
	source *bufio.Reader
	long   []byte
}

func newPieces(r io.Reader) *pieces { return &pieces{source: bufio.NewReaderSize(r, 64<<10)} }

// next returns what precedes the next end, which is valid until the next call.
// With io.EOF it returns what is left.
func (p *pieces) next(end byte) ([]byte, error) {
	piece, err := p.source.ReadSlice(end)
	if errors.Is(err, bufio.ErrBufferFull) {
		p.long = append(p.long[:0], piece...)
		for errors.Is(err, bufio.ErrBufferFull) {
			piece, err = p.source.ReadSlice(end)
			p.long = append(p.long[:min(len(p.long), maxValue)], piece...)
		}
		piece = p.long
	}
	if err != nil {
		return piece, err
	}
	return piece[:len(piece)-1], nil
}

func valid(raw string) string { return strings.ToValidUTF8(raw, "\uFFFD") }
