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

// TraitSet has one copy of each of the traits in a listing.
type TraitSet map[Traits]*Traits

// Keep returns the copy of raw, whose texts are kept in t.
func (s TraitSet) Keep(raw *Traits, t Texts) *Traits {
	if kept := s[*raw]; kept != nil {
		return kept
	}
	kept := *raw
	for _, text := range [...]*string{
		&kept.User, &kept.Group, &kept.Account, &kept.QOS, &kept.Partition, &kept.State, &kept.NativeState, &kept.Reason, &kept.GPUType,
	} {
		*text = t.Keep(*text)
	}
	s[kept] = &kept
	return &kept
}
