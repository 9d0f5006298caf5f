package oidc

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reply is a provider that gives every request the same answer.
type reply struct {
	status int
	body   string
}

func (r *reply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(strings.NewReader(r.body))}, nil
}

func verifier(t *testing.T, r *reply) *Verifier {
	t.Helper()
	v, err := New(Config{Endpoint: "https://id.example/introspect"})
	require.NoError(t, err)
	v.http.Transport = r
	return v
}

func TestOnlyAClearActiveIsAccepted(t *testing.T) {
	for _, r := range []reply{
		{200, `{"active":false,"sub":"1"}`}, {200, `{"active":"true","sub":"1"}`}, {200, `{"sub":"1"}`}, {200, `{"active":true}`}, {200, "null"},
		{200, "<html>"}, {200, `{"active":true,"sub":"1","exp":"1"}`}, {200, `{"active":true,"sub":"1","exp":1}`}, {500, `{"active":true,"sub":"1"}`}, {302, `{"active":true,"sub":"1"}`},
	} {
		_, err := verifier(t, &r).Verify(t.Context(), "token")
		assert.Error(t, err, r)
	}
}

func TestAcceptanceRunsOut(t *testing.T) {
	for life, want := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := &reply{200, fmt.Sprintf(`{"active":true,"iss":"a","sub":"1","exp":%d}`, time.Now().Add(life).Unix())}
			v := verifier(t, r)
			identity, err := v.Verify(t.Context(), "token")
			require.NoError(t, err)
			assert.Equal(t, Identity{"a", "1"}, identity)

			r.status = 503
			time.Sleep(want - time.Second)
			_, err = v.Verify(t.Context(), "token")
			assert.NoError(t, err)
			time.Sleep(time.Second)
			_, err = v.Verify(t.Context(), "token")
			assert.Error(t, err)
		})
	}
}
