package oidc

import (
	"encoding/base64"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzClaims checks that a token is accepted only on the provider's word, and only while it lasts.
func FuzzClaims(f *testing.F) {
	f.Add(`{"active": true}`, `{"iss": "a", "sub": "1", "aud": ["x", "us"], "exp": 4e9}`)
	f.Add(`{"active": true, "sub": "1", "aud": "us", "exp": -1e300}`, `null`)
	f.Add(`{"sub": "1", "aud": [{}, []]}`, `{"active": true, "aud": "us"}`)
	f.Add(`{"active": true}`, `{"sub": "1", "aud": "us", "exp": "1"}`)
	f.Fuzz(func(t *testing.T, answer, payload string) {
		v := verifier(t, &reply{200, answer})
		v.config.Audience = "us"
		claims, err := v.introspect(t.Context(), Bearer("bearer x."+base64.RawURLEncoding.EncodeToString([]byte(payload))+".x"))
		if err != nil || v.checkClaims(claims) != nil {
			return
		}
		var said map[string]any
		if json.Unmarshal([]byte(answer), &said) == nil {
			require.Equal(t, true, said["active"])
		}
		require.NotEmpty(t, claims.Identity().Subject)
		require.Contains(t, claims["aud"], "us")
		require.WithinRange(t, claims.Until(time.Minute), time.Now().Add(-time.Minute), time.Now().Add(time.Minute))
		if expiry := claims["exp"]; expiry != nil {
			require.Greater(t, expiry, float64(time.Now().Unix()-60))
		}
	})
}
