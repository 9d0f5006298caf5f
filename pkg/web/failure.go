package web

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// StatusError is a reply that is not a success.
type StatusError struct {
	Status  int
	message string
}

func (e *StatusError) Error() string { return e.message }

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
