package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"queuescope/pkg/hpc"
	"queuescope/pkg/oidc"
	"queuescope/pkg/settings"
	"queuescope/pkg/vault"
)

const (
	// seatFor is how long a secret is kept unused. It outlasts the longest pause after a refused login.
	seatFor = 30 * time.Minute
	// rereadPatience is how long a request waits for Vault when it has an earlier answer to go by.
	rereadPatience = 2 * time.Second
)

// ErrNoToken says that a cluster shows each viewer their own account, and that a request has no viewer.
var ErrNoToken = errors.New(`"credentials" is vault-user, and this request carries no token: sign in to Grafana with OAuth, ` +
	`and turn on "oauthPassThru". Alerts and scrapes never carry one, and need a cluster with other credentials`)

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
	reading chan struct{} // closed when the read under way ends
	idle    *time.Timer
}

type readAccount func(context.Context) (vault.Account, error)

// linkFor returns the link that the bearer of tokens may use. With anew, it reads the secret again first.
func (f *Fleet) linkFor(ctx context.Context, m *member, tokens Tokens, anew bool) *link {
	if m.link != nil {
		return m.link
	}
	var l *link
	who, read, err := f.identify(ctx, m.config, tokens)
	if err == nil {
		l, err = m.seated(ctx, who, read, anew)
	}
	if err != nil {
		return broken(m.config.Name, hpc.StepSettings.Errorf("%w", err))
	}
	return l
}

func (f *Fleet) identify(ctx context.Context, config settings.Cluster, tokens Tokens) (occupant, readAccount, error) {
	address := config.Login.Addresses[0]
	if config.Credentials == settings.FromVault {
		return occupant{}, func(ctx context.Context) (vault.Account, error) {
			return f.vault.Read(ctx, vault.Place{User: config.Login.User, Address: address, Method: config.AuthMethod})
		}, nil
	}
	refusal := ErrNoToken
	for _, token := range tokens {
		session, err := f.vault.Login(ctx, token)
		if err == nil {
			return occupant{session.Identity, session.User}, func(ctx context.Context) (vault.Account, error) {
				return session.Read(ctx, address, config.AuthMethod)
			}, nil
		}
		if refusal = err; vault.Unavailable(err) {
			break
		}
	}
	return occupant{}, nil, refusal
}

func (m *member) seated(ctx context.Context, who occupant, read readAccount, anew bool) (*link, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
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
		s.reading = make(chan struct{})
		go m.reread(context.WithoutCancel(ctx), s, read)
	}
	if reading := s.reading; reading != nil {
		var impatient <-chan time.Time
		if !anew && !s.readAt.IsZero() {
			impatient = time.After(rereadPatience)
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
	s.reading, s.readAt = nil, time.Now()
	switch {
	case m.closed:
		s.err = errors.New("the settings have changed: try again")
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
			time.AfterFunc(m.config.Timeout, old.close) // requests under way may finish
		}
	}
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
	clear(m.seats)
}
