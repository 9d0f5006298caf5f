package lab

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/crypto"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// The service that a Provider's tokens are for, and its account there.
const (
	Audience     = "queuescope"
	ClientSecret = "intro+spection/hunter2"
)

// Provider is an OpenID provider. Discovery, keys and introspection are those of
// the library zitadel/oidc; its tokens are made here, with no login page.
type Provider struct {
	Issuer, Introspection string
	// Down makes it drop every connection.
	Down atomic.Bool

	server *httptest.Server
	store  *tokenStore
}

// StartProvider starts one within this process. Stop it after use.
func StartProvider() (*Provider, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	p := &Provider{server: httptest.NewUnstartedServer(nil), store: &tokenStore{key: key}}
	p.Issuer = "http://" + p.server.Listener.Addr().String()
	config := &op.Config{}
	_, _ = rand.Read(config.CryptoKey[:]) // it cannot fail
	provider, err := op.NewProvider(config, p.store, op.StaticIssuer(p.Issuer), op.WithAllowInsecure())
	if err != nil {
		return nil, err
	}
	p.Introspection = provider.IntrospectionEndpoint().Absolute(p.Issuer)
	p.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Down.Load() {
			panic(http.ErrAbortHandler)
		}
		provider.ServeHTTP(w, r)
	})
	p.server.Start()
	return p, nil
}

// Stop ends the server.
func (p *Provider) Stop() { p.server.Close() }

// Token returns a new JWT for a user, which is good for an hour unless changes say otherwise.
func (p *Provider) Token(user string, changes ...map[string]any) string {
	claims := map[string]any{
		"iss": p.Issuer, "sub": "id-of-" + user, "preferred_username": user, "aud": []string{Audience},
		"jti": rand.Text(), "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(),
	}
	for _, change := range changes {
		maps.Copy(claims, change)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: p.store.key, KeyID: keyID}}, nil)
	if err != nil {
		panic(err)
	}
	token, err := crypto.Sign(claims, signer)
	if err != nil {
		panic(err)
	}
	return token
}

// Revoke makes the token with this jti inactive.
func (p *Provider) Revoke(id string) { p.store.revoked.Store(id, true) }

const keyID = "lab"

// tokenStore is as much of an op.Storage as those three endpoints use.
type tokenStore struct {
	op.Storage
	key     *rsa.PrivateKey
	revoked sync.Map
}

func (s *tokenStore) SignatureAlgorithms(context.Context) ([]jose.SignatureAlgorithm, error) {
	return []jose.SignatureAlgorithm{jose.RS256}, nil
}

func (s *tokenStore) KeySet(context.Context) ([]op.Key, error) {
	return []op.Key{publicKey{&s.key.PublicKey}}, nil
}

func (s *tokenStore) AuthorizeClientIDSecret(_ context.Context, id, secret string) error {
	if id != Audience || secret != ClientSecret {
		return errors.New("no such client")
	}
	return nil
}

func (s *tokenStore) SetIntrospectionFromToken(_ context.Context, reply *oidc.IntrospectionResponse, id, subject, _ string) error {
	if _, revoked := s.revoked.Load(id); revoked {
		return errors.New("revoked")
	}
	reply.Subject = subject
	return nil
}

type publicKey struct{ key *rsa.PublicKey }

func (publicKey) ID() string                         { return keyID }
func (publicKey) Algorithm() jose.SignatureAlgorithm { return jose.RS256 }
func (publicKey) Use() string                        { return "sig" }
func (k publicKey) Key() any                         { return k.key }
