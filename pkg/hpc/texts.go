package hpc

import "strings"

// Texts gives valid copies of texts, which do not hold on to the output that they
// were cut from. A text that came lately gets the same copy again.
type Texts map[string]string

// Keep returns the copy of raw.
func (t Texts) Keep(raw string) string {
	kept, ok := t[raw]
	if !ok {
		// Where every job has a name of its own, remembering all would cost more than it saves.
		if len(t) >= 4096 {
			clear(t)
		}
		raw = strings.Clone(raw)
		kept = strings.ToValidUTF8(raw, "\uFFFD")
		t[raw] = kept
	}
	return kept
}
