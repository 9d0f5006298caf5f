package shell

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"unicode"
)

// errCutOff says that a stream ended before the marker that was due.
var errCutOff = errors.New("cut off")

// until reads up to a marker, and consumes it. If the source ends first, that is
// errCutOff and never io.EOF.
type until struct {
	source *bufio.Reader
	marker []byte
	err    error
}

func (u *until) Read(p []byte) (int, error) {
	if u.err != nil {
		return 0, u.err
	}
	if _, err := u.source.Peek(len(u.marker)); err != nil {
		u.err = errCutOff
		return 0, u.err
	}
	// Neither Peek nor Discard can fail within what is buffered.
	window, _ := u.source.Peek(min(u.source.Buffered(), len(p)+len(u.marker)))
	ready := bytes.Index(window, u.marker)
	if ready == 0 {
		_, _ = u.source.Discard(len(u.marker))
		u.err = io.EOF
		return 0, u.err
	}
	if ready < 0 {
		ready = len(window) - len(u.marker) + 1 // the rest may be the marker's start
	}
	n := copy(p, window[:ready])
	_, _ = u.source.Discard(n)
	return n, nil
}

const tailLength = 600

// tail keeps the end of what is written to it, for use in a message.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(len(p)-tailLength, 0):]...)
	t.kept = t.kept[max(len(t.kept)-tailLength, 0):]
	return len(p), nil
}

// String returns one line of valid UTF-8: gRPC refuses anything else in an error.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	words := strings.FieldsFunc(strings.ToValidUTF8(string(t.kept), "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	return strings.Join(words, " ")
}
