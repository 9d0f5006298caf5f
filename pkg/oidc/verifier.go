package oidc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"queuescope/pkg/settings"
	"queuescope/pkg/web"
)

const (
	// acceptedFor is the longest that a token is accepted without asking its provider again.
	acceptedFor = 10 * time.Second
	timeout     = 10 * time.Second
)

// Config tells how tokens are verified: by introspection if Endpoint is set, and
// otherwise against the keys of Issuer.
type Config struct {
	Endpoint, ClientID string
	ClientSecret       settings.ServerSecret // its Password
	// With introspection, Issuer and Audience are checked only if they are set.
	Issuer, Audience string
	CACert           string
}

// Verifier is safe for concurrent use.
type Verifier struct {
	config Config
	http   *http.Client

	mu       sync.Mutex
	accepted map[[sha256.Size]byte]acceptance
}

type acceptance struct {
	Identity
	until time.Time
}

// New calls nothing yet, so a provider that is down does not keep the service from starting.
func New(config Config) (*Verifier, error) {
	address := config.Endpoint
	if address == "" {
		if address = config.Issuer; config.Audience == "" {
			return nil, errors.New("-oidc-issuer needs -oidc-audience, or tokens for any other service would be accepted")
		}
	}
	if u, ok := settings.ParseURL(address); !ok || u.User != nil {
		return nil, errors.New("the identity provider's address is not an HTTP address: write one like https://id.example.org/realms/hpc")
	}
	client, err := web.New("the identity provider", "", settings.Server{URL: address, CACert: config.CACert})
	if err != nil {
		return nil, err
	}
	return &Verifier{config: config, http: client.HTTP(), accepted: map[[sha256.Size]byte]acceptance{}}, nil
}

// Verify returns whose token this is. Whatever keeps it from being sure is a refusal.
func (v *Verifier) Verify(ctx context.Context, token string) (Identity, error) {
	if token == "" {
		return Identity{}, errors.New("there is no token: send one as Authorization: Bearer")
	}
	key := sha256.Sum256([]byte(token))
	v.mu.Lock()
	known := v.accepted[key]
	v.mu.Unlock()
	if time.Now().Before(known.until) {
		return known.Identity, nil
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	check := v.introspect
	if v.config.Endpoint == "" {
		check = v.checkSignature
	}
	claims, err := check(ctx, token)
	if err == nil {
		err = v.checkClaims(claims)
	}
	if err != nil {
		return Identity{}, err
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	v.accepted[key] = acceptance{claims.Identity(), claims.Until(acceptedFor)}
	time.AfterFunc(acceptedFor, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.accepted, key)
	})
	return claims.Identity(), nil
}

func (v *Verifier) checkClaims(claims Claims) error {
	switch {
	case claims.Expired():
		return errors.New("the token has expired: get a new one")
	case v.config.Audience != "" && !claims.isFor(v.config.Audience):
		return fmt.Errorf("the token is for another service: get one whose audience is %q", v.config.Audience)
	case v.config.Issuer != "" && claims.Text("iss") != v.config.Issuer:
		return fmt.Errorf("the token is from another issuer: get one from %s", v.config.Issuer)
	case claims.Text("sub") == "":
		return errors.New(`the token has no claim "sub": have the identity provider add it`)
	}
	return nil
}
