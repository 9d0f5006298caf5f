package query

import (
	"slices"

	"queuescope/pkg/hpc"
)

type group struct {
	key []cell
	rows
}

// branch leads to the groups whose keys start alike, one column further at each level.
type branch struct {
	byText   map[string]*branch
	byNumber map[hpc.Number]*branch
	group    int // at the last level: its index, from 1

	// Jobs come in bursts, so a row often goes where the one before it did.
	last      *branch
	lastValue cell
}

func (b *branch) follow(value cell) *branch {
	switch {
	case b.last != nil && value == b.lastValue:
	case value.text == "":
		b.last, b.lastValue = descend(&b.byNumber, value.number), value
	default:
		b.last, b.lastValue = descend(&b.byText, value.text), value
	}
	return b.last
}

func descend[K comparable](branches *map[K]*branch, key K) *branch {
	next := (*branches)[key]
	if next == nil {
		if *branches == nil {
			*branches = map[K]*branch{}
		}
		next = &branch{}
		(*branches)[key] = next
	}
	return next
}

// grouping notes where each row belongs, so that their places are then copied only once.
type grouping struct {
	by      []*column
	key     []cell
	choices [][]cell

	groups  []group
	sizes   []int
	members []member
}

type member struct{ place, group int32 }

// place puts a row into one group for each combination of the names in its lists.
func (g *grouping) place(r row, place int32, b *branch, depth int) {
	if depth == len(g.by) {
		if b.group == 0 {
			g.groups, g.sizes = append(g.groups, group{key: slices.Clone(g.key)}), append(g.sizes, 0)
			b.group = len(g.groups)
		}
		g.sizes[b.group-1]++
		g.members = append(g.members, member{place, int32(b.group - 1)})
		return
	}
	g.choices[depth] = g.by[depth].cells(g.choices[depth][:0], r)
	for _, value := range g.choices[depth] {
		g.key[depth] = value
		g.place(r, place, b.follow(value), depth+1)
	}
}

// groupRows gives one group if there is nothing to group by, even of no rows.
func groupRows(rows rows, by []*column) []group {
	if len(by) == 0 {
		return []group{{rows: rows}}
	}
	g := grouping{by: by, key: make([]cell, len(by)), choices: make([][]cell, len(by)), members: make([]member, 0, rows.count())}
	root := &branch{}
	for i, place := range rows.places {
		g.place(rows.at(i), place, root, 0)
	}
	room := make([]int32, len(g.members))
	for i, size := range g.sizes {
		g.groups[i].source, g.groups[i].places, room = rows.source, room[:0:size], room[size:]
	}
	for _, m := range g.members {
		g.groups[m.group].places = append(g.groups[m.group].places, m.place)
	}
	return g.groups
}
