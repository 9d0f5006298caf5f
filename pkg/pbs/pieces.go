package pbs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

const (
	// maxValue is far above the length of the largest job's list of hosts.
	maxValue = 16 << 20
	// maxRecord is for output that never ends. Any user can make a record long, so it
	// is forty times the most that Linux lets qsub have of arguments and variables.
	maxRecord = 240 << 20
)

var errTooLong = fmt.Errorf("a record is longer than %d MiB, so %w", maxRecord>>20, errFormat)

// pieces splits a stream at a byte. Unlike a bufio.Scanner it does not fail on a
// piece that it cannot hold: of one above maxValue it drops the middle.
type pieces struct {
	source *bufio.Reader
	long   []byte
	taken  int // since the last record ended
}

func newPieces(r io.Reader) *pieces { return &pieces{source: bufio.NewReaderSize(r, 64<<10)} }

// next returns what precedes the next end, which is valid until the next call.
// With io.EOF it returns what is left.
func (p *pieces) next(end byte) ([]byte, error) {
	piece, err := p.read(end)
	if errors.Is(err, bufio.ErrBufferFull) {
		p.long = append(p.long[:0], piece...)
		for errors.Is(err, bufio.ErrBufferFull) {
			piece, err = p.read(end)
			p.long = append(p.long[:min(len(p.long), maxValue)], piece...)
		}
		piece = p.long
	}
	if err != nil {
		return piece, err
	}
	return piece[:len(piece)-1], nil
}

func (p *pieces) read(end byte) ([]byte, error) {
	piece, err := p.source.ReadSlice(end)
	if p.taken += len(piece); p.taken > maxRecord {
		return nil, errTooLong
	}
	return piece, err
}

func (p *pieces) endRecord() { p.taken = 0 }
