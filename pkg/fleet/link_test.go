package fleet

import (
	"errors"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"
)

// Each request that Vault refuses, or that has no token, gets a broken link of its own.
func TestARefusedRequestLeavesNothingBehind(t *testing.T) {
	sealed := errors.New("sealed")
	l := broken("a", sealed)
	_, err := l.Cluster.Jobs(t.Context())
	require.ErrorIs(t, err, sealed)
	_, err = l.Samples(t.Context())
	require.ErrorIs(t, err, sealed)

	left := weak.Make(l.Cluster)
	require.Eventually(t, func() bool {
		runtime.GC()
		return left.Value() == nil
	}, 10*time.Second, 10*time.Millisecond)
}
