package hpc

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzJobRef checks that an id holds nothing for a shell but brackets, and means the same when it is spelled again.
func FuzzJobRef(f *testing.F) {
	for _, id := range []string{"123", "123_4", "123[].pbs-1.example", "123[04]", "123+0", "1_[0-4000000000]", "999999999999999999_999999999"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		ref, err := ParseJobRef(id)
		if err != nil {
			require.Less(t, len(err.Error()), 1000)
			return
		}
		require.False(t, strings.ContainsAny(id, " \t\n;&|<>()$`\\\"'/,"))
		spelled := fmt.Sprint(ref.Number) + map[JobKind]string{ArrayTask: fmt.Sprint("_", ref.Index), Component: fmt.Sprint("+", ref.Index)}[ref.Kind]
		again, err := ParseJobRef(spelled)
		require.NoError(t, err)
		require.Equal(t, ref, again)
		require.True(t, strings.HasPrefix(strings.TrimLeft(id, "0"), strings.TrimLeft(fmt.Sprint(ref.Number), "0")))
	})
}

// FuzzHostList checks that a list which is spelled out stands for itself.
func FuzzHostList(f *testing.F) {
	for _, list := range []string{"gpu1,rack[1-2]n[08-10,15]", "n[0-4000000000]", "n[3-1]", "n[1", "n[9223372036854775807]"} {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		require.Contains(t, []string{"", ","}, strings.TrimPrefix(list, strings.Join(SplitOutside(list), ",")))
		hosts := ExpandHosts(list)
		require.LessOrEqual(t, len(hosts), maxHosts)
		if joined := strings.Join(hosts, ","); len(hosts) > 0 && !strings.ContainsAny(joined, "()]") {
			require.True(t, slices.Equal(hosts, ExpandHosts(joined+",")))
		}
	})
}

// FuzzNumber checks that a number is never negative, and survives being spelled.
func FuzzNumber(f *testing.F) {
	for _, text := range []string{"0", "12.5", "1e308", "9e999", "-1", "NaN", "0x1p4", "1_0"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n := ParseNumber(text)
		require.GreaterOrEqual(t, n.Or(Num(0)).Float(), 0.0)
		require.Equal(t, n, ParseNumber(n.String()))
	})
}
