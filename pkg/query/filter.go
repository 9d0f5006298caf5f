package query

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"queuescope/pkg/hpc"
)

// me stands for each cluster's SSH user.
const me = "@me"

const maxPattern = 10_000

type predicate func(row) bool

// filter is a Filter that was checked against the catalogue.
type filter struct {
	column *column
	test   predicate // nil if everything passes
	equals []string  // the values, if the column's text must be one of them
}

// operators maps each spelling to the test that it makes, and whether it negates that.
var operators = map[string]struct {
	build   func(c *column, values []string) (predicate, error)
	negated bool
}{
	"": {equals, false}, "=": {equals, false}, "!=": {equals, true},
	"=|": {equals, false}, "!=|": {equals, true}, // Grafana's "one of" and "not one of"
	"=~": {matches, false}, "!~": {matches, true},
	"<":  {ordered(func(order int) bool { return order < 0 }), false},
	"<=": {ordered(func(order int) bool { return order <= 0 }), false},
	">":  {ordered(func(order int) bool { return order > 0 }), false},
	">=": {ordered(func(order int) bool { return order >= 0 }), false},
}

func (p *plan) parseFilter(f Filter) (filter, error) {
	values := f.Values
	if len(values) == 0 {
		values = f.Value
	}
	if namesAll(values) {
		return filter{}, nil
	}
	c, err := p.use(f.Key)
	if err != nil {
		return filter{}, err
	}
	spelled := strings.TrimSpace(f.Operator)
	operator, ok := operators[spelled]
	if !ok {
		return filter{}, fmt.Errorf("the filter on %s has the operator %.20q: use =, !=, =~, !~, <, <=, > or >=", c.name, f.Operator)
	}
	test, err := operator.build(c, values)
	parsed := filter{column: c, test: test}
	if operator.negated {
		parsed.test = func(r row) bool { return !test(r) }
	} else if strings.Trim(spelled, "=|") == "" && c.kind == textKind && !c.list {
		parsed.equals = values
	}
	return parsed, err
}

// anyText passes a row if its text does, or any of its names if it is a list.
func anyText(c *column, test func(r row, text string) bool) predicate {
	return func(r row) bool {
		text := c.text(r)
		if !c.list || !strings.Contains(text, ",") {
			return test(r, text)
		}
		for name := range hpc.Names(text) {
			if test(r, name) {
				return true
			}
		}
		return false
	}
}

// equals takes an empty value for null.
func equals(c *column, values []string) (predicate, error) {
	if c.kind != textKind {
		wanted := map[hpc.Number]bool{}
		for _, value := range values {
			n, err := parseLiteral(c, value)
			if err != nil {
				return nil, err
			}
			wanted[n] = true
		}
		return func(r row) bool { return wanted[c.number(r)] }, nil
	}
	fold := func(text string) string {
		if c.anyCase {
			return strings.ToUpper(text)
		}
		return text
	}
	wanted, wantsMe := map[string]bool{}, slices.Contains(values, me)
	for _, value := range values {
		wanted[fold(value)] = true
	}
	test := anyText(c, func(r row, text string) bool { return wanted[fold(text)] || (wantsMe && text == r.cluster.User) })
	if c.list {
		// A click on a table's cell asks for the whole list as it stands there.
		return func(r row) bool { return test(r) || wanted[c.text(r)] }, nil
	}
	return test, nil
}

func matches(c *column, values []string) (predicate, error) {
	flags := "(?s)"
	if c.anyCase {
		flags = "(?si)"
	}
	patterns := make([]*regexp.Regexp, len(values))
	for i, value := range values {
		if len(value) > maxPattern {
			return nil, fmt.Errorf("the pattern for %s is longer than %d bytes: shorten it, or list the values with =", c.name, maxPattern)
		}
		// It is compiled alone first, so that "a)|(b" cannot slip out of the anchors.
		_, err := regexp.Compile(value)
		if err == nil {
			patterns[i], err = regexp.Compile(flags + "^(?:" + value + ")$")
		}
		if err != nil {
			return nil, fmt.Errorf("the pattern for %s is not RE2, in which .* stands for any text: %w", c.name, err)
		}
	}
	match := func(text string) bool {
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
	}
	if c.kind != textKind {
		return func(r row) bool { return match(c.number(r).String()) }, nil
	}
	wantsMe := slices.Contains(values, me)
	return anyText(c, func(r row, text string) bool { return match(text) || (wantsMe && text == r.cluster.User) }), nil
}

// ordered builds the comparisons. A null passes none of them.
func ordered(accept func(order int) bool) func(*column, []string) (predicate, error) {
	return func(c *column, values []string) (predicate, error) {
		if len(values) > 1 {
			return nil, fmt.Errorf("the filter on %s compares with %d values: give one", c.name, len(values))
		}
		value := strings.TrimSpace(values[0])
		if value == "" { // an empty text box sets no bound
			return nil, nil
		}
		if c.kind == textKind {
			return anyText(c, func(_ row, text string) bool { return text != "" && accept(compareNatural(text, value)) }), nil
		}
		bound, err := parseLiteral(c, value)
		return func(r row) bool {
			n := c.number(r)
			return n.Known() && accept(cmp.Compare(n.Float(), bound.Float()))
		}, err
	}
}
