package slurm

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"
)

// maxRecord is far above what Slurm accepts for a job's name or dependencies.
const maxRecord = 4 << 20

// maxLines bounds the memory that nodes, partitions, shares or steps can take.
const maxLines = 500_000

var errFraming = errors.New("the output does not have the fields that were asked for: check that the command is Slurm's own and not a wrapper, and of version 20.11 or later")

// newSeparator returns a field separator for one call. No fixed one is safe,
// because a job's name can hold any byte.
func newSeparator() string { return "|" + rand.Text()[:9] }

// field ties the name of one of a command's fields to the place for its text.
type field struct {
	name string
	text *string
}

func fieldNames(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

// eachRow fills fields from each record in turn, and calls visit. Every field is
// followed by its ending, and the last by a newline too. It counts fields, not
// lines: a name can hold newlines.
//
// The texts last only until visit returns, so it must copy those that it keeps.
// Copying each record would leave more garbage than the jobs take.
func eachRow(r io.Reader, fields []field, endings []string, visit func() error) error {
	ends, marks := make([]int, len(fields)), make([][]byte, len(fields))
	for i, ending := range endings {
		marks[i] = []byte(ending)
	}
	scanner := newScanner(r)
	scanner.Split(func(data []byte, atEOF bool) (advance int, token []byte, err error) {
		at := 0
		for i, mark := range marks {
			n := bytes.Index(data[at:], mark)
			if n < 0 {
				return 0, nil, incomplete(data, atEOF)
			}
			ends[i] = at + n
			at += n + len(mark)
		}
		switch {
		case at == len(data):
			return 0, nil, incomplete(data, atEOF)
		case data[at] != '\n':
			return 0, nil, errFraming
		}
		return at + 1, data[:at], nil
	})
	for scanner.Scan() {
		record, start := unsafe.String(&scanner.Bytes()[0], len(scanner.Bytes())), 0 //nolint:gosec // see above
		for i, end := range ends {
			*fields[i].text, start = record[start:end], end+len(endings[i])
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return scanError(scanner)
}

func incomplete(data []byte, atEOF bool) error {
	if atEOF && len(data) > 0 {
		return errFraming
	}
	return nil
}

// eachLine reads output that holds no text from users.
func eachLine(r io.Reader, visit func(line string) error) error {
	scanner := newScanner(r)
	for count := 0; scanner.Scan(); count++ {
		if count == maxLines {
			return fmt.Errorf("the output has more than %d lines, which is the limit: check that the command is Slurm's own and not a wrapper", maxLines)
		}
		if err := visit(strings.ToValidUTF8(scanner.Text(), "\uFFFD")); err != nil {
			return err
		}
	}
	return scanError(scanner)
}

func scanError(scanner *bufio.Scanner) error {
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a record is longer than %d MiB, so %w", maxRecord>>20, errFraming)
	}
	return scanner.Err()
}

func newScanner(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), maxRecord)
	return scanner
}

// keyValues reads scontrol's Key=value words. Of two with one key, the first counts.
func keyValues(text string) map[string]string {
	values := make(map[string]string, 48)
	for word := range strings.FieldsSeq(text) {
		if key, value, ok := strings.Cut(word, "="); ok {
			if _, seen := values[key]; !seen {
				values[key] = value
			}
		}
	}
	return values
}
