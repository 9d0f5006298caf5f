package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"queuescope/pkg/oidc"
	"queuescope/pkg/vault"
)

const (
	// seatFor is how long a secret is kept unused. It outlasts the longest pause after a refused login.
	seatFor = 30 * time.Minute
	// Requests that have an earlier answer to go by wait for a read only while it is
	// this young, and hardly at all if the one before did not reach Vault.
	rereadPatience = time.Second
	outagePatience = 100 * time.Millisecond
)

// ErrClosed answers a request that comes after its fleet was closed.
var ErrClosed = errors.New("the settings have changed: try again")

// occupant is whose seat it is. The zero value is the data source itself.
type occupant struct {
	oidc.Identity
	user string
}

// seat is one occupant's link to a cluster whose secret is in Vault. Its member's lock guards it.
type seat struct {
	link    *link
	account vault.Account // that link was made with
	err     error         // why there is no link
	readAt  time.Time
	idle    *time.Timer

	reading  chan struct{} // closed when the read under way ends
	began    time.Time     // when that read did
	patience time.Duration // with it; 0 until there is an earlier answer
}

type readAccount func(context.Context) (vault.Account, error)

func (m *member) seated(ctx context.Context, who occupant, read readAccount, anew bool) (*link, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, ErrClosed
	}
	s := m.seats[who]
	if s == nil {
		s = &seat{}
		s.idle = time.AfterFunc(seatFor, func() { m.leave(who, s) })
		m.seats[who] = s
	}
	if who == (occupant{}) {
		s.idle.Stop() // the data source's link holds its tracked jobs' final states
	} else {
		s.idle.Reset(seatFor)
	}
	// A secret is as fresh as a snapshot, within reason.
	if s.reading == nil && (anew || time.Since(s.readAt) >= min(max(m.config.Cache, time.Second), time.Minute)) {
		s.reading, s.began = make(chan struct{}), time.Now()
		go m.reread(context.WithoutCancel(ctx), s, read)
	}
	if reading := s.reading; reading != nil {
		var impatient <-chan time.Time
		if !anew && s.patience > 0 {
			impatient = time.After(s.patience - time.Since(s.began))
		}
		m.mu.Unlock()
		select {
		case <-reading:
		case <-impatient:
		case <-ctx.Done():
		}
		m.mu.Lock()
	}
	if s.link == nil {
		return nil, cmp.Or(s.err, errors.New("the secret has not come from Vault in time: check that Vault can be reached"))
	}
	return s.link, nil
}

// reread replaces the link if the secret has changed, so that nothing of the old account's is left.
func (m *member) reread(ctx context.Context, s *seat, read readAccount) {
	account, err := read(ctx)

	m.mu.Lock()
	defer m.mu.Unlock()
	close(s.reading)
	s.reading, s.readAt, s.patience = nil, time.Now(), rereadPatience
	if vault.Unavailable(err) {
		s.patience = outagePatience
	}
	switch {
	case m.closed:
		s.err = ErrClosed
	case s.link != nil && vault.Unavailable(err):
		s.link.outage.Store(&err)
	case err != nil:
		s.link.close()
		s.link, s.account, s.err = nil, vault.Account{}, err
	case s.link != nil && account == s.account:
		s.link.outage.Store(nil)
	default:
		old, sameUser := s.link, account.User == s.account.User
		s.link, s.account = m.dial(m.config.WithAccount(account.User, account.Secret)), account
		if old != nil {
			if sameUser {
				s.link.Inherit(&old.Target)
			}
			m.retire(old)
		}
	}
}

// retire closes a link once the requests under way have had their time.
func (m *member) retire(l *link) {
	m.retiring[l] = time.AfterFunc(m.config.Timeout, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		l.close()
		delete(m.retiring, l)
	})
}

func (m *member) leave(who occupant, s *seat) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s.link.close()
	if m.seats[who] == s {
		delete(m.seats, who)
	}
}

func (m *member) vacate() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	for _, s := range m.seats {
		s.idle.Stop()
		s.link.close()
	}
	for l, timer := range m.retiring {
		timer.Stop()
		l.close()
	}
	clear(m.seats)
	clear(m.retiring)
}
