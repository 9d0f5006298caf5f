// Package oidc verifies bearer tokens with their identity provider.
package oidc

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// Identity is a person. A user name is not enough: it can be changed, and given to another.
type Identity struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Claims are what a token, or its provider, says about it.
type Claims map[string]any

// UnverifiedClaims reads a JWT without checking it. Anybody can have written the result.
func UnverifiedClaims(jwt string) (Claims, error) {
	var claims Claims
	if parts := strings.Split(jwt, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil {
			return claims, nil
		}
	}
	return nil, errors.New("the token is not a JWT: have the identity provider issue its access tokens as JWTs")
}

// Text returns a claim that is a string, and otherwise "".
func (c Claims) Text(name string) string {
	text, _ := c[name].(string)
	return text
}

// Identity returns the issuer and the subject.
func (c Claims) Identity() Identity { return Identity{c.Text("iss"), c.Text("sub")} }

// Until returns the end of life from now, or the token's expiry if that is sooner.
func (c Claims) Until(life time.Duration) time.Time {
	until := time.Now().Add(life)
	// An expiry that is not a number counts as 0: it must not make a token last for ever.
	if expiry, _ := c["exp"].(float64); c["exp"] != nil && expiry <= float64(until.Unix()) {
		return time.Unix(int64(max(expiry, 0)), 0)
	}
	return until
}

// Expired reports whether the token's expiry has passed.
func (c Claims) Expired() bool { return !c.Until(time.Hour).After(time.Now()) }

func (c Claims) isFor(audience string) bool {
	list, _ := c["aud"].([]any)
	return c.Text("aud") == audience || slices.Contains(list, any(audience))
}

// Bearer returns the token in an Authorization header, or "".
func Bearer(header string) string {
	if scheme, token, _ := strings.Cut(strings.TrimSpace(header), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}
