package fleet

import (
	"context"
	"errors"

	"queuescope/pkg/settings"
	"queuescope/pkg/vault"
)

// Tokens are the JWTs that came with a request, to be tried in order.
type Tokens []string

// ErrNoToken says that a cluster shows each viewer their own account, and that a request has no viewer.
var ErrNoToken = errors.New(`"credentials" is vault-user, and this request carries no token: sign in to Grafana with OAuth, ` +
	`and turn on "oauthPassThru". Alerts and scrapes never carry one, and need a cluster with other credentials`)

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
		return broken(m.config.Name, err)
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
