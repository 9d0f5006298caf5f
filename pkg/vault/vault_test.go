package vault_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/pkg/settings"
	"queuescope/pkg/vault"
)

func read(t *testing.T, namespace string, handler http.HandlerFunc) (vault.Account, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	client, err := vault.New(settings.Vault{Address: server.URL, Mount: "hpc", Namespace: namespace, Secret: settings.VaultSecret{Token: "ours"}})
	require.NoError(t, err)
	defer client.Close()
	return client.Read(t.Context(), vault.Place{User: "alice", Address: "login.example:22"})
}

// Only Vault Enterprise has namespaces, so this is all that can be seen of them.
func TestNamespaceIsTheSettingsNotTheEnvironments(t *testing.T) {
	t.Setenv("VAULT_NAMESPACE", "another")
	t.Setenv("VAULT_TOKEN", "another")
	for _, namespace := range []string{"", "physics/hpc"} {
		account, err := read(t, namespace, func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, namespace, r.Header.Get("X-Vault-Namespace"))
			assert.Equal(t, "ours", r.Header.Get("X-Vault-Token"))
			_, _ = io.WriteString(w, `{"data": {"password": 1234}}`)
		})
		require.NoError(t, err)
		assert.Equal(t, vault.Account{User: "alice", Secret: settings.Secret{Password: "1234"}}, account)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went elsewhere") }))
	defer elsewhere.Close()
	_, err := read(t, "", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", elsewhere.URL)
		w.WriteHeader(http.StatusTemporaryRedirect) // with no body, as from a standby
	})
	assert.ErrorContains(t, err, "redirect")
	assert.True(t, vault.Unavailable(err))
}

func TestOnlyARefusalTakesASecretAway(t *testing.T) {
	for status, passing := range map[int]bool{400: false, 403: false, 404: false, 412: true, 429: true, 500: true, 502: true, 503: true} {
		_, err := read(t, "", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, `{"errors": []}`, status) })
		require.Error(t, err)
		assert.Equal(t, passing, vault.Unavailable(err), status)
	}
}
