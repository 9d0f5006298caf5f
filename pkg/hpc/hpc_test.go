package hpc

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnknownIsNeverZero(t *testing.T) {
	var unknown Number
	assert.False(t, unknown.Known())
	assert.True(t, Num(0).Known())
	assert.Equal(t, unknown, Num(unknown.Float()*2))
	assert.Equal(t, unknown, Num(math.Inf(1)))
	assert.Equal(t, Num(2), unknown.Plus(Num(2)))
	assert.Equal(t, unknown, unknown.Plus(unknown))
	assert.Equal(t, unknown, Time(100).Since(0))
	assert.Equal(t, Num(0), Time(100).Since(102), "clocks differ")
	assert.Equal(t, "68719476736", Num(64<<30).String())
}

func TestParseJobRef(t *testing.T) {
	for id, want := range map[string]JobRef{
		"123": {Number: 123}, "123.server.example": {Number: 123}, "123[]": {Number: 123}, "123[].pbs": {Number: 123},
		"123_4": {123, 4, ArrayTask}, "123_0": {123, 0, ArrayTask}, "123[4].pbs": {123, 4, ArrayTask}, "123+0": {123, 0, Component},
	} {
		got, err := ParseJobRef(id)
		require.NoError(t, err)
		assert.Equal(t, want, got, id)
	}
	for _, id := range []string{"", "x", "-1", "1;", "1\n", "1_", "1_[1-3]", "1.", "1.a/b", "1+2+3", "99999999999999999999"} {
		_, err := ParseJobRef(id)
		assert.ErrorContains(t, err, "is not a job id", id)
	}
}

func TestExpandHosts(t *testing.T) {
	// As "scontrol show hostnames" prints them.
	for list, want := range map[string][]string{
		"n1":                   {"n1"},
		"n[08-10,15],gpu-1":    {"n08", "n09", "n10", "n15", "gpu-1"},
		"n[9-11]":              {"n9", "n10", "n11"},
		"rack[1-2]-n[1,3]":     {"rack1-n1", "rack1-n3", "rack2-n1", "rack2-n3"},
		"":                     nil,
		"n[1-":                 nil,
		"n[3-1]":               nil,
		"n[0-4000000000]":      nil,
		"n[0-999][0-999][0-9]": nil,
	} {
		assert.Equal(t, want, ExpandHosts(list), list)
	}
}

func TestPoolAddsUp(t *testing.T) {
	pool := func(total, allocated, idle, unavailable int) Pool {
		return Pool{Num(total), Num(allocated), Num(idle), Num(unavailable)}
	}
	assert.Equal(t, pool(8, 2, 4, 2), NewPool(Num(8), Num(6), Num(2)), "two are kept for the system")
	assert.Equal(t, pool(8, 2, 0, 6), NewPool(Num(8), Num(0), Num(2)), "draining")
	assert.Equal(t, pool(8, 8, 0, 0), NewPool(Num(8), Num(8), Num(12)), "oversubscribed")
}

func TestFailed(t *testing.T) {
	for want, states := range map[Number][]string{
		Num(1): {"FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"},
		Num(0): {"COMPLETED", "CANCELLED", "PREEMPTED"},
		{}:     {"PENDING", "RUNNING", "COMPLETING", "SUSPENDED", "A_NEW_STATE"},
	} {
		for _, state := range states {
			assert.Equal(t, want, (&Job{Traits: &Traits{State: state}}).Failed(), state)
		}
	}
}

func TestKeptTraitsAreSharedAndValid(t *testing.T) {
	// Every text is set, so that one which is overlooked is found.
	var raw, want Traits
	for i := range reflect.TypeFor[Traits]().NumField() {
		if field := reflect.ValueOf(&raw).Elem().Field(i); field.Kind() == reflect.String {
			field.SetString("a\xff")
			reflect.ValueOf(&want).Elem().Field(i).SetString("a\uFFFD")
		}
	}
	list := NewJobList(1)
	list.Add(&Job{Traits: &raw})
	for _, user := range []string{"alice", "bob", "alice"} {
		raw = Traits{User: user}
		list.Add(&Job{Traits: &raw})
	}
	jobs := list.Jobs()
	assert.Equal(t, []Job{{Traits: &want}, {Traits: &Traits{User: "alice"}}, {Traits: &Traits{User: "bob"}}, {Traits: &Traits{User: "alice"}}}, jobs)
	assert.Same(t, jobs[1].Traits, jobs[3].Traits)
}
