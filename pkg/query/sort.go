package query

import (
	"cmp"
	"slices"
	"strings"
)

type sortField struct {
	field
	descending bool
}

// sortRows returns the indexes of the first kept of length rows. Nulls come last in
// either direction, and equal rows keep their places.
func sortRows(length int, by []sortField, kept int) []int {
	if len(by) == 0 {
		length = kept
	}
	values := make([][]cell, len(by))
	for k, key := range by {
		values[k] = make([]cell, length)
		for i := range length {
			values[k][i] = key.at(i)
		}
	}
	compare := func(i, j int) int {
		for k := range by {
			if c := compareCells(values[k][i], values[k][j], by[k].descending); c != 0 {
				return c
			}
		}
		return i - j
	}
	// Most rows of a long list lose against the last that is kept, and need no sorting.
	order, cut := make([]int, 0, min(2*kept, length)), false
	for i := range length {
		if cut && compare(i, order[kept-1]) > 0 {
			continue
		}
		if order = append(order, i); len(order) == 2*kept {
			slices.SortFunc(order, compare)
			order, cut = order[:kept], true
		}
	}
	slices.SortFunc(order, compare)
	return order[:kept]
}

func compareCells(a, b cell, descending bool) int {
	switch {
	case a == b:
		return 0
	case a == cell{}:
		return 1
	case b == cell{}:
		return -1
	case descending:
		a, b = b, a
	}
	if a.text == "" {
		return cmp.Compare(a.number.Float(), b.number.Float())
	}
	return compareNatural(a.text, b.text)
}

// compareNatural compares runs of digits by their value, so that 9 comes before
// 10, and n2 before n10.
func compareNatural(a, b string) int {
	for x, y := a, b; x != "" || y != ""; {
		i, j := digits(x), digits(y)
		var order int
		if i > 0 && j > 0 {
			m, n := strings.TrimLeft(x[:i], "0"), strings.TrimLeft(y[:j], "0")
			order = cmp.Or(len(m)-len(n), strings.Compare(m, n))
		} else {
			i, j = min(len(x), 1), min(len(y), 1)
			order = strings.Compare(x[:i], y[:j])
		}
		if order != 0 {
			return order
		}
		x, y = x[i:], y[j:]
	}
	return strings.Compare(a, b)
}

// digits counts the digits that text starts with.
func digits(text string) int {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}
