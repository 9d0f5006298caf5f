package collector

import (
	"cmp"
	"context"
	"errors"
	"time"

	"queuescope/pkg/oidc"
	"queuescope/pkg/vault"
)

const (
	// rereadAfter is how long a secret is used before the next chance to read it again is taken.
	rereadAfter = 15 * time.Second
	// How long a call or a scrape waits for a secret that is missing or may be why a
	// collector fails, and for one that works.
	needfulPatience = 10 * time.Second
	routinePatience = 250 * time.Millisecond
)

// await waits for read as long as patience lasts, and then lets it finish by itself.
func await(ctx context.Context, patience time.Duration, read func(context.Context)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		read(context.WithoutCancel(ctx)) // each call to Vault has its own timeout
	}()
	select {
	case <-done:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// rereadAsService reads the secret with the service's own token, if it has one. That
// token may have no right to it, which is no reason to drop what the owner's has read.
func (r *Registry) rereadAsService(ctx context.Context, key loginKey) {
	r.mu.Lock()
	l, patience := r.login(key), routinePatience
	due := errors.Is(l.err, errNoSecret) || time.Since(l.readAt) >= rereadAfter
	if due {
		l.readAt = time.Now()
	}
	if deadline, ok := ctx.Deadline(); ok && l.err != nil {
		patience = min(needfulPatience, time.Until(deadline)/2) // the rest is for the cluster
	}
	r.mu.Unlock()
	if !due || !r.config.Vault.CanRead() {
		return
	}
	await(ctx, patience, func(ctx context.Context) {
		account, err := r.config.Vault.Read(ctx, vault.Place{User: key.user, Address: key.host, Method: key.authMethod})
		r.mu.Lock()
		defer r.mu.Unlock()
		if err == nil || l.err != nil {
			l.use(account, err)
		}
	})
}

// rereadAsOwner uses a call's token to read the secrets that are missing or may have been rotated.
func (r *Registry) rereadAsOwner(ctx context.Context, owner oidc.Identity, token string) {
	due, patience := map[loginKey]*login{}, routinePatience
	r.mu.Lock()
	for _, c := range r.ownedBy(owner) {
		if l := r.login(c.key()); cmp.Or(l.err, c.failure) != nil {
			due[c.key()], patience = l, needfulPatience
		} else if time.Since(l.ownerReadAt) >= rereadAfter {
			due[c.key()], l.ownerReadAt = l, time.Now()
		}
	}
	r.mu.Unlock()
	if len(due) == 0 {
		return
	}
	await(ctx, patience, func(ctx context.Context) {
		session, err := r.config.Vault.Login(ctx, token)
		if err != nil {
			r.config.Log.Warn("a creator's token cannot read their secrets again", "error", err)
			return
		}
		for key, l := range due {
			if session.User == key.user {
				account, err := session.Read(ctx, key.host, key.authMethod)
				r.mu.Lock()
				l.take(account, err)
				r.mu.Unlock()
			}
		}
	})
}
