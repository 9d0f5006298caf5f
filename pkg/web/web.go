// Package web makes the few HTTP calls that a store needs, and words their failures.
package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend/httpclient"

	"queuescope/pkg/settings"
)

const (
	// maxReply is far above a page of documents or a panel's samples.
	maxReply = 256 << 20
	// maxSmallReply is far above a secret, a token's claims or a provider's keys.
	maxSmallReply = 4 << 20
)

// Client calls one server. Close it after use.
type Client struct {
	product, tokenScheme string
	server               settings.Server
	http                 *http.Client
	stop                 context.CancelFunc
}

// New returns a client for a product, whose tokens follow tokenScheme in the Authorization header.
func New(product, tokenScheme string, server settings.Server) (*Client, error) {
	timeouts := httpclient.DefaultTimeoutOptions
	timeouts.Timeout = 0 // each call has a context
	options := httpclient.Options{Timeouts: &timeouts, Middlewares: []httpclient.Middleware{httpclient.TracingMiddleware(nil)}}
	if server.CACert != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(unindent(server.CACert))) {
			return nil, errors.New(`"caCert" holds no certificate: paste the whole file, from -----BEGIN CERTIFICATE-----`)
		}
		options.ConfigureTLSConfig = func(_ httpclient.Options, config *tls.Config) { config.RootCAs = roots }
	}
	life, stop := context.WithCancel(context.Background())
	options.ConfigureTransport = func(_ httpclient.Options, transport *http.Transport) { endWith(life, transport) }
	client, err := httpclient.New(options)
	if err != nil {
		stop()
		return nil, fmt.Errorf("setting up the client for %s: %w", product, err)
	}
	// A redirect would carry the secret elsewhere, or turn a POST into a GET without its query.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{product, tokenScheme, server, client, stop}, nil
}

// unindent restores the lines of PEM text whose white space was changed in pasting.
func unindent(text string) string {
	text = strings.Join(strings.Fields(strings.NewReplacer(`\n`, " ", `\r`, " ").Replace(text)), "")
	return strings.NewReplacer("-----BEGINCERTIFICATE-----", "\n-----BEGIN CERTIFICATE-----\n", "-----ENDCERTIFICATE-----", "\n-----END CERTIFICATE-----\n").Replace(text)
}

// HTTP returns a client for a library that makes its own calls, and gets small replies.
func (c *Client) HTTP() *http.Client {
	client := *c.http
	client.Transport = limited(client.Transport, maxSmallReply)
	// Vault's library would take a standby's redirect, which has no body, for "nothing is there".
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return errors.New("it answers with a redirect") }
	return &client
}

// Close ends every connection, and fails the calls that are under way or come later.
func (c *Client) Close() { c.stop() }

// String names the server in messages.
func (c *Client) String() string { return c.product + " at " + c.server.URL }

// Call sends body, as a form if it is url.Values and otherwise as JSON, and reads
// the JSON that comes back into reply.
func (c *Client) Call(ctx context.Context, method, path string, body, reply any) error {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return fmt.Errorf("cannot ask %s: %w", c, err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return c.unreachable(ctx, err)
	}
	defer response.Body.Close() //nolint:errcheck // nothing was written
	if response.StatusCode != http.StatusOK {
		return c.refusal(response)
	}
	err = json.NewDecoder(httpclient.MaxBytesReader(response.Body, maxReply)).Decode(reply)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, httpclient.ErrResponseBodyTooLarge):
		return fmt.Errorf("%s sent more than %d MiB: ask for a shorter range, or longer steps", c, maxReply>>20)
	case ctx.Err() != nil:
		return c.unreachable(ctx, err)
	}
	return fmt.Errorf(`the reply of %s was cut off, or is not what %s sends (%w): check "url"`, c, c.product, err)
}

func (c *Client) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	var (
		text []byte
		err  error
	)
	contentType := "application/json"
	if form, ok := body.(url.Values); ok {
		text, contentType = []byte(form.Encode()), "application/x-www-form-urlencoded"
	} else if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server.URL+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	if secret := c.server.Secret; secret.Token != "" {
		request.Header.Set("Authorization", c.tokenScheme+" "+secret.Token)
	} else if secret.Password != "" {
		request.SetBasicAuth(c.server.User, secret.Password)
	}
	return request, nil
}
