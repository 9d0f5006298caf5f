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
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend/httpclient"

	"queuescope/pkg/settings"
)

// maxReply is far above a page of documents or a panel's samples.
const maxReply = 256 << 20

// Client calls one server.
type Client struct {
	product, tokenScheme string
	server               settings.Server
	http                 *http.Client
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
	client, err := httpclient.New(options)
	if err != nil {
		return nil, fmt.Errorf("setting up the client for %s: %w", product, err)
	}
	// A redirect would carry the secret elsewhere, or turn a POST into a GET without its query.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{product, tokenScheme, server, client}, nil
}

// unindent restores the lines of PEM text whose white space was changed in pasting.
func unindent(text string) string {
	text = strings.Join(strings.Fields(strings.NewReplacer(`\n`, " ", `\r`, " ").Replace(text)), "")
	return strings.NewReplacer("-----BEGINCERTIFICATE-----", "\n-----BEGIN CERTIFICATE-----\n", "-----ENDCERTIFICATE-----", "\n-----END CERTIFICATE-----\n").Replace(text)
}

// HTTP returns the client underneath, for a library that makes its own calls.
func (c *Client) HTTP() *http.Client { return c.http }

// Close ends the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// String names the server in messages.
func (c *Client) String() string { return c.product + " at " + c.server.URL }

// StatusError is a reply that is not a success.
type StatusError struct {
	Status  int
	message string
}

func (e *StatusError) Error() string { return e.message }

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
	limited := &io.LimitedReader{R: response.Body, N: maxReply}
	err = json.NewDecoder(limited).Decode(reply)
	switch {
	case err == nil:
		return nil
	case limited.N == 0:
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

func (c *Client) unreachable(ctx context.Context, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf(`%s did not answer in time: ask for a shorter range, or raise "timeoutSeconds"`, c)
	case untrusted:
		return fmt.Errorf(`%s is not trusted (%w): give its authority's certificate as "caCert"`, c, err)
	}
	return fmt.Errorf(`cannot reach %s (%w): check "url"`, c, err)
}

func (c *Client) refusal(response *http.Response) error {
	advice := "see the server's log"
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		advice = `check "user" and the password or token`
	case status == http.StatusForbidden:
		advice = "give the account the right to read"
	case status == http.StatusNotFound:
		advice = `check "url"`
	case status == http.StatusTooManyRequests:
		advice = "it is overloaded, so try again later"
	case status < http.StatusBadRequest:
		advice = fmt.Sprintf(`redirects are not followed, so if %.200q is right, put it in "url"`, response.Header.Get("Location"))
	}
	// Elasticsearch's error is an object with a reason, InfluxDB's a text.
	var said struct{ Error json.RawMessage }
	var detail struct{ Reason string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&said)
	if json.Unmarshal(said.Error, &detail.Reason) != nil {
		_ = json.Unmarshal(said.Error, &detail)
	}
	status := strings.TrimSpace(fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if detail.Reason != "" {
		status += fmt.Sprintf(" (%.300s)", detail.Reason)
	}
	return &StatusError{response.StatusCode, fmt.Sprintf("%s answered %s: %s", c, status, advice)}
}
