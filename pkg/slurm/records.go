package slurm

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"strings"
)

// maxRecord is far above what Slurm accepts for a job's name or dependencies.
const maxRecord = 4 << 20

var errFraming = errors.New("the output does not have the fields that were asked for: check that the command is Slurm's own and not a wrapper, and of version 20.11 or later")

// newSeparator returns a field separator for one call. No fixed one is safe,
// because a job's name can hold any byte.
func newSeparator() string { return "|" + rand.Text()[:9] }

// eachRecord reads records whose fields each end in separator, with a newline
// after the last. It counts fields, not lines: a name can hold newlines. The
// slice that visit gets is reused.
func eachRecord(r io.Reader, separator string, count int, visit func(fields []string) error) error {
	fields, sep := make([]string, count), []byte(separator)
	ends := make([]int, count)
	scanner := newScanner(r)
	scanner.Split(func(data []byte, atEOF bool) (advance int, token []byte, err error) {
		at := 0
		for i := range ends {
			n := bytes.Index(data[at:], sep)
			if n < 0 {
				return 0, nil, incomplete(data, atEOF)
			}
			ends[i] = at + n
			at += n + len(sep)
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
		record, start := scanner.Text(), 0
		for i, end := range ends {
			fields[i], start = record[start:end], end+len(sep)
		}
		if err := visit(fields); err != nil {
			return err
		}
	}
	return scanner.Err()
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
	for scanner.Scan() {
		if err := visit(strings.ToValidUTF8(scanner.Text(), "\uFFFD")); err != nil {
			return err
		}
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

// texts keeps one valid copy of each text, so that jobs share their users' names
// and do not hold on to the output that they were cut from.
type texts map[string]string

func (t texts) keep(raw string) string {
	kept, ok := t[raw]
	if !ok {
		raw = strings.Clone(raw)
		kept = strings.ToValidUTF8(raw, "\uFFFD")
		t[raw] = kept
	}
	return kept
}
