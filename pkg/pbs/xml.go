package pbs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// TORQUE's client writes the byte 14 for a "<" that its server has not escaped.
var entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "&quot;", `"`, "&apos;", "'", "\x0e", "<")

// The depths of TORQUE's elements: <Data><Job><Resource_List><mem>.
const (
	inData = iota + 1
	inRecord
	inAttribute
	maxDepth = 16
)

// readXML is the format of TORQUE's -x. That is not always XML: it has jobs'
// control characters and Latin-1 bytes as they are, and at times several roots or
// none. What does hold is that no value has a "<", so that is all that this relies on.
func readXML(r io.Reader, want wanted, visit func(record) error) error {
	var (
		source = newPieces(r)
		rec    = record{}
		path   []byte // of the open attribute, such as Resource_List.mem
		marks  []int  // for each open element, the length of the path before it
	)
	for {
		content, err := source.next('<')
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(marks) == 0 && len(bytes.TrimSpace(content)) > 0:
			return fmt.Errorf("%.60q is not XML, so %w", content, errFormat)
		case err != nil && len(marks) > 0:
			return errUnfinished
		case err != nil:
			return nil
		}
		if name := want[string(path)]; name != "" && rec[name] == "" {
			rec[name] = entities.Replace(string(content))
		}

		tag, err := source.next('>')
		switch {
		case errors.Is(err, io.EOF):
			return errUnfinished
		case err != nil:
			return err
		case bytes.HasPrefix(tag, []byte("?")), bytes.HasSuffix(tag, []byte("/")):
		case len(marks) == 0 && string(tag) != "Data":
			return fmt.Errorf("%.60q is not TORQUE's root element, so %w", tag, errFormat)
		case len(marks) == maxDepth:
			return fmt.Errorf("its elements are nested %d deep, so %w", maxDepth, errFormat)
		case !bytes.HasPrefix(tag, []byte("/")):
			marks = append(marks, len(path))
			path = descend(path, tag, len(marks))
		default:
			path, marks = path[:marks[len(marks)-1]], marks[:len(marks)-1]
			if len(marks) == inData {
				if err := visit(rec); err != nil {
					return err
				}
				clear(rec)
				source.endRecord()
			}
		}
	}
}

var errUnfinished = errors.New("the XML ends before its last element does: try again, and run the command on the login node if it stays so")

// descend returns the path of an element that opens at depth.
func descend(path, tag []byte, depth int) []byte {
	switch {
	case depth <= inRecord:
		return path
	case depth > inAttribute:
		path = append(path, '.')
	}
	return append(path, tag...)
}
