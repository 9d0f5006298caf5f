package hpc

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// maxHosts is far above the size of any cluster.
const maxHosts = 200_000

// Names yields the names in a list that is joined by commas.
func Names(list string) iter.Seq[string] {
	return strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' })
}

// JoinNames joins the distinct names in order, and leaves out empty ones.
func JoinNames(names []string) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	return strings.TrimPrefix(strings.Join(sorted, ","), ",")
}

// SplitOutside splits a list at the commas that are not within brackets.
func SplitOutside(list string) []string {
	var parts []string
	depth, start := 0, 0
	for i := range len(list) {
		switch list[i] {
		case '[', '(':
			depth++
		case ']', ')':
			depth--
		case ',':
			if depth == 0 {
				parts, start = append(parts, list[start:i]), i+1
			}
		}
	}
	if start < len(list) {
		parts = append(parts, list[start:])
	}
	return parts
}

// ExpandHosts spells out a host list such as "gpu1,rack[1-2]n[08-10,15]". A list
// that is malformed or absurdly long gives nil.
func ExpandHosts(list string) []string {
	var hosts []string
	for _, pattern := range SplitOutside(list) {
		var ok bool
		if hosts, ok = appendHosts(hosts, "", pattern); !ok {
			return nil
		}
	}
	return hosts
}

func appendHosts(hosts []string, prefix, pattern string) ([]string, bool) {
	head, rest, open := strings.Cut(pattern, "[")
	if !open {
		return append(hosts, prefix+pattern), len(hosts) < maxHosts
	}
	ranges, tail, closed := strings.Cut(rest, "]")
	if !closed {
		return nil, false
	}
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 63)
		last, errLast := strconv.ParseUint(to, 10, 63)
		if errFirst != nil || errLast != nil || last < first {
			return nil, false
		}
		for n := first; n <= last; n++ {
			var ok bool
			if hosts, ok = appendHosts(hosts, fmt.Sprintf("%s%s%0*d", prefix, head, len(from), n), tail); !ok {
				return nil, false
			}
		}
	}
	return hosts, true
}
