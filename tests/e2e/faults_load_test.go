package e2e

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"queuescope/tests/host"
)

// repeatedly has some viewers call ask over and over, until stop is called or the test ends.
func repeatedly(t *testing.T, viewers int, pause time.Duration, ask func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for range viewers {
		wg.Go(func() {
			for ctx.Err() == nil {
				ask()
				time.Sleep(pause)
			}
		})
	}
	stop = func() {
		cancel()
		wg.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func testSettingsChange(t *testing.T) {
	r, account := newRig(t, cluster), newPausable(t)
	var (
		current  atomic.Pointer[host.Source]
		answered atomic.Int32
	)
	save := func() {
		before := current.Load()
		current.Store(new(before.Saved(before.Settings.JSONData, before.Settings.DecryptedSecureJSONData)))
	}
	current.Store(new(r.connect(account.Account, account.path, patient)))
	held := account.hold(t, *current.Load())
	save()

	stop := repeatedly(t, 4, 50*time.Millisecond, func() {
		frames, err := current.Load().Query(t.Context(), `{"format": "numeric"}`)
		if assert.NoError(t, err) {
			assert.Equal(t, wholeAnswer.rows, rowsOf(frames[0]))
		}
		answered.Add(1)
	})
	for range 4 {
		seen := answered.Load()
		eventually(t, func(c *assert.CollectT) { assert.Greater(c, answered.Load(), seen+4) })
		save()
	}
	// Those that came after the first are gone, so its turn has come too.
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, 2, r.plugin.Instances()) })
	stop()

	account.release(t)
	assert.Equal(t, wholeAnswer, <-held, "a request under way is answered under the old settings")
	r.comesToRest(t, 1)
}

func testStopUnderLoad(t *testing.T) {
	r, account := newRig(t, cluster), newPausable(t)
	source := r.connect(account.Account, account.path, patient)
	held := account.hold(t, source)
	var answered atomic.Int32
	repeatedly(t, 4, 50*time.Millisecond, func() {
		if frames, err := source.Query(t.Context(), `{"queryType": "nodes"}`); err == nil {
			assert.Equal(t, 6, frames[0].Rows())
			answered.Add(1)
		}
	})
	eventually(t, func(c *assert.CollectT) { assert.Greater(c, answered.Load(), int32(8)) })
	r.plugin.Stop()
	assert.Error(t, (<-held).err)
	r.comesToRest(t, 0)
}
