package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

// section reads one JSON object leniently. It keeps the first mistake, and which
// keys were asked for, so that the others can be reported.
type section struct {
	values map[string]any
	where  string
	known  []string
	err    error
}

func (s *section) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *section) get(key string) any {
	s.known = append(s.known, key)
	return s.values[key]
}

// child returns a nested object. Any other value stands for its mainKey.
func (s *section) child(key, mainKey string) *section {
	value := s.get(key)
	values, ok := value.(map[string]any)
	if !ok {
		values = map[string]any{mainKey: value}
	}
	return &section{values: values, where: s.where + "." + key}
}

// isSet reports whether any value is more than a blank.
func (s *section) isSet() bool {
	for _, value := range s.values {
		for _, item := range asList(value) {
			if text, ok := scalar(item); !ok || text != "" {
				return true
			}
		}
	}
	return false
}

func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func scalar(value any) (text string, ok bool) {
	switch v := value.(type) {
	case nil:
		return "", true
	case string:
		return strings.TrimSpace(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

func (s *section) text(key string) string {
	text, ok := scalar(s.get(key))
	if !ok {
		s.fail("%q must be one value, not a list or an object", key)
	}
	return text
}

func (s *section) texts(key string) []string {
	var texts []string
	for _, item := range asList(s.get(key)) {
		text, ok := scalar(item)
		if !ok {
			s.fail("%q must be text, or a list of texts: put each in quotes", key)
		}
		texts = append(texts, text)
	}
	return texts
}

// words reads a list whose entries may hold several items each.
func (s *section) words(key, separators string) []string {
	return strings.FieldsFunc(strings.Join(s.texts(key), "\n"), func(r rune) bool {
		return strings.ContainsRune(separators+"\r\n\t", r)
	})
}

// choice reads an enumeration, whose first option is the default.
func (s *section) choice(key string, options ...string) string {
	text := strings.ToLower(s.text(key))
	if text == "" {
		return options[0]
	}
	if !slices.Contains(options, text) {
		s.fail("%q is %q: write %s", key, text, strings.TrimPrefix(strings.Join(options, " or "), " or "))
	}
	return text
}

// duration reads a number of units between least and most.
func (s *section) duration(key string, unit, fallback time.Duration, least, most float64) time.Duration {
	text := s.text(key)
	if text == "" {
		return fallback
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= least && n <= most {
		return time.Duration(n * float64(unit))
	}
	s.fail("%q is %q: give a number from %g to %g", key, text, least, most)
	return fallback
}

func (s *section) unknownKeys() []string {
	var warnings []string
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if slices.Contains(s.known, key) {
			continue
		}
		warning := fmt.Sprintf("%s: the unknown key %.80q is ignored", s.where, key)
		if len(s.known) > 0 {
			warning += fmt.Sprintf("; the nearest known one is %q", Nearest(key, s.known))
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// Nearest returns the known name that is spelled most like word. There must be one.
func Nearest(word string, known []string) string {
	word = strings.ToLower(fmt.Sprintf("%.80s", word))
	distance := func(name string) int {
		name = strings.ToLower(name)
		if len(word) > 2 && (strings.HasPrefix(name, word) || strings.HasPrefix(word, name)) {
			// "timeout" is nearer to "timeoutSeconds" than to any name of its own length.
			return min(levenshtein.ComputeDistance(word, name), 2)
		}
		return levenshtein.ComputeDistance(word, name)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
