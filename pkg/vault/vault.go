// Package vault reads SSH secrets from HashiCorp Vault. They stay in memory only.
package vault

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/vault/api"
	"golang.org/x/sync/singleflight"

	"queuescope/pkg/settings"
	"queuescope/pkg/web"
)

// timeout bounds each call, since a panel or a scrape waits for it.
const timeout = 8 * time.Second

// Client calls one Vault. Close it after use.
type Client struct {
	config settings.Vault
	web    *web.Client
	api    *api.Client
	life   context.Context
	stop   context.CancelFunc
	logins singleflight.Group
	ending sync.WaitGroup // for the sessions' tokens to be revoked

	mu       sync.Mutex
	token    string // the client's own
	sessions map[[sha256.Size]byte]*Session
}

// New takes settings that are complete. From now on it renews their token.
func New(config settings.Vault) (*Client, error) {
	transport, err := web.New("Vault", "", settings.Server{URL: config.Address, CACert: config.CACert})
	if err != nil {
		return nil, err
	}
	// A redirect would carry the token to another host.
	client, err := api.NewClient(&api.Config{Address: config.Address, HttpClient: transport.HTTP(), Timeout: timeout, DisableRedirects: true})
	if err != nil {
		return nil, fmt.Errorf("setting up the client for Vault: check the VAULT_ variables in the environment: %w", err)
	}
	c := &Client{config: config, web: transport, api: client, sessions: map[[sha256.Size]byte]*Session{}}
	c.life, c.stop = context.WithCancel(context.Background())
	if config.Secret.Token != "" {
		c.adopt(config.Secret.Token)
	}
	return c, nil
}

// Close stops the renewal and the calls under way, and revokes the sessions' tokens.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.ending.Wait()
	c.web.Close()
}

// as returns a client with this token, whatever VAULT_TOKEN and VAULT_NAMESPACE say.
func (c *Client) as(token string) *api.Client {
	client := c.api.WithNamespace(c.config.Namespace)
	client.SetToken(token)
	return client
}

// once shares a login among those who wait for it. It runs in the client's life, so
// that one caller's leaving does not fail the others.
func once[T any](ctx context.Context, c *Client, key string, login func() (T, error)) (value T, err error) {
	select {
	case result := <-c.logins.DoChan(key, func() (any, error) { return login() }):
		value, _ = result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		return value, unavailable{fmt.Errorf("the login to Vault at %s is still under way: check that it can be reached", c.config.Address)}
	}
}

type unavailable struct{ error }

// Unavailable reports whether err says nothing about the secret or the right to
// it, because Vault is sealed or out of reach.
func Unavailable(err error) bool { return errors.As(err, new(unavailable)) }

func status(err error) int {
	if reply, ok := errors.AsType[*api.ResponseError](err); ok {
		return reply.StatusCode
	}
	return 0
}

// explain words the failure of an action, such as "read hpc/alice/login". Advice is for a refusal.
func (c *Client) explain(action, advice string, err error) error {
	prefix := "cannot " + action + ": Vault at " + c.config.Address
	if reply, ok := errors.AsType[*api.ResponseError](err); ok {
		said := strings.Join(strings.Fields(strings.Join(reply.Errors, "; ")), " ")
		said = strings.TrimPrefix(said, "1 error occurred: * ")
		if reply.RawError {
			said = http.StatusText(reply.StatusCode) // a proxy's page may repeat the request
		}
		switch {
		case strings.Contains(said, "is sealed"):
			return unavailable{fmt.Errorf("%s is sealed: have its operator unseal it", prefix)}
		// 412 comes from a standby that has yet to catch up.
		case reply.StatusCode >= http.StatusInternalServerError, reply.StatusCode == http.StatusTooManyRequests, reply.StatusCode == http.StatusPreconditionFailed:
			return unavailable{fmt.Errorf("%s answered %d (%.200s): see its log", prefix, reply.StatusCode, said)}
		}
		return fmt.Errorf("%s denied it (%.200s): %s", prefix, said, advice)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return unavailable{fmt.Errorf(`%s is not trusted (%w): give its authority's certificate as "caCert" or -ca-cert`, prefix, err)}
	}
	return unavailable{fmt.Errorf("%s cannot be reached (%w): check its address, from which no redirect is followed", prefix, err)}
}

// login writes to an auth method, and returns the token that it gives.
func (c *Client) login(mount, advice string, body map[string]any) (*api.SecretAuth, error) {
	path := "auth/" + mount + "/login"
	reply, err := c.as("").Logical().WriteWithContext(c.life, path, body)
	if err == nil && (reply == nil || reply.Auth == nil) {
		err = errors.New("the reply has no token")
	}
	if err != nil {
		return nil, c.explain("log in at "+path, advice, err)
	}
	return reply.Auth, nil
}
