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
	_, err := read(t, "", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	assert.ErrorContains(t, err, "redirect")
}
