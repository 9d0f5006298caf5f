// Package cluster is one cluster as one account sees it. It keeps snapshots, so
// that any number of requests cost the scheduler what one does.
package cluster

import (
	"context"
	"fmt"
	"time"

	"queuescope/pkg/hpc"
	"queuescope/pkg/settings"
)

// siteFor is how long a scheduler's version and configuration are taken to hold.
const siteFor = 10 * time.Minute

// Cluster answers from snapshots. It is safe for concurrent use, and nobody may
// change the records that it returns.
type Cluster struct {
	Name string
	User string // the account that the scheduler is asked as

	detect   func(context.Context) (hpc.Scheduler, error)
	stores   Stores
	lookback time.Duration
	timeout  time.Duration
	stop     context.CancelFunc

	scheduler    cache[whole, hpc.Scheduler]
	hidesHistory cache[whole, bool]
	queue        cache[whole, hpc.Listing[hpc.Job]]
	queuedJob    cache[uint64, hpc.Listing[hpc.Job]]
	accounted    cache[string, hpc.Listing[hpc.Job]]
	nodes        cache[whole, hpc.Listing[hpc.Node]]
	partitions   cache[whole, hpc.Listing[hpc.Partition]]
	shares       cache[whole, hpc.Listing[hpc.Share]]
	stats        cache[whole, hpc.Listing[hpc.Stats]]
	ended        cache[whole, hpc.Listing[hpc.Job]]
	aliveAt      cache[hpc.Time, hpc.Listing[hpc.Job]]
	usage        cache[string, hpc.Listing[hpc.Job]]
	archive      archive
	caches       []anyCache

	watch       watch
	forerunners forerunners
}

// Stores are the servers beside the scheduler. Either may be nil.
type Stores struct {
	Index    hpc.Index
	Profiler hpc.Profiler
}

// whole is the key of a cache that holds one value.
type whole struct{}

// anyCache is what a cluster does with all of its caches alike.
type anyCache interface {
	init(p *policy, fresh time.Duration)
	forgetFailures()
	close()
}

// New returns a cluster that has not been asked anything yet. Close it after use.
func New(config settings.Cluster, detect func(context.Context) (hpc.Scheduler, error), stores Stores) *Cluster {
	ctx, stop := context.WithCancel(context.Background())
	c := &Cluster{Name: config.Name, User: config.Login.User, detect: detect, stores: stores, lookback: config.Lookback, timeout: config.Timeout, stop: stop}
	c.caches = []anyCache{
		&c.scheduler, &c.hidesHistory, &c.queue, &c.queuedJob, &c.accounted, &c.nodes, &c.partitions, &c.shares, &c.stats,
		&c.ended, &c.aliveAt, &c.usage, &c.archive,
	}
	p := &policy{ctx: ctx, timeout: config.Timeout, failures: min(config.Cache, failureFor), paced: config.Paced}
	for _, cache := range c.caches {
		cache.init(p, config.Cache)
	}
	c.scheduler.init(p, siteFor)
	c.hidesHistory.init(p, siteFor)
	return c
}

// Broken returns a cluster that answers everything with err. It is closed already, so no
// timer keeps it in memory, and one can be made for each request.
func Broken(name string, err error) *Cluster {
	c := New(settings.Default(name), func(context.Context) (hpc.Scheduler, error) { return nil, err }, Stores{})
	c.Close()
	return c
}

// Close stops the commands that are under way.
func (c *Cluster) Close() {
	c.stop()
	for _, cache := range c.caches {
		cache.close()
	}
}

// ForgetFailures makes the next request ask again for whatever failed.
func (c *Cluster) ForgetFailures() {
	for _, cache := range c.caches {
		cache.forgetFailures()
	}
}

// bound limits a request that may take several commands. The extra second lets a
// command that times out report its own, more telling, error.
func (c *Cluster) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.timeout+time.Second,
		fmt.Errorf(`no answer within %s: check the scheduler, or raise "timeoutSeconds"`, c.timeout))
}

// Site detects the scheduler, unless that was done lately.
func (c *Cluster) Site(ctx context.Context) (hpc.Site, error) {
	detected, err := c.scheduler.get(ctx, whole{}, c.detect)
	if err != nil {
		return hpc.Site{}, err
	}
	return detected.value.Site(), nil
}

// known detects the scheduler as Site does. If that fails, the last one detected will do.
func (c *Cluster) known(ctx context.Context) (hpc.Scheduler, error) {
	_, err := c.scheduler.get(ctx, whole{}, c.detect)
	if detected := c.scheduler.last(whole{}); detected != nil {
		return detected.value, nil
	}
	return nil, err
}

// Nodes returns every node once.
func (c *Cluster) Nodes(ctx context.Context) (Answer[hpc.Node], error) {
	return snapshot(ctx, c, &c.nodes, whole{}, hpc.Scheduler.Nodes)
}

// Shares returns the fair-share tree.
func (c *Cluster) Shares(ctx context.Context) (Answer[hpc.Share], error) {
	answer, err := snapshot(ctx, c, &c.shares, whole{}, hpc.Scheduler.Shares)
	answer.Notes = noteIf(c.site().OwnSharesOnly, ownSharesNote)
	return answer, err
}
