package e2e

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/host"
	"queuescope/tests/lab"
)

// signOn is a Vault that trusts a provider. Alice and Bob have their keys in it.
type signOn struct {
	*lab.Vault
	provider *lab.Provider
}

var sharedSignOn = sync.OnceValues(func() (s signOn, err error) {
	if s.provider, err = lab.StartProvider(); err != nil {
		return s, err
	}
	if s.Vault, err = cluster.StartVault(false); err != nil {
		return s, err
	}
	return s, errors.Join(s.Trust(s.provider), s.enrol("alice", cluster.Account("alice")), s.enrol("bob", cluster.Account("bob")))
})

func (s signOn) enrol(user string, account *lab.Account) error {
	return errors.Join(s.Admit(user), s.Put(user, object{"ssh_user": account.Name, "ssh_pkey": account.PrivateKey, "ssh_password": account.Password}))
}

// newPerson returns the token of a new person whose SSH account this is.
func (s signOn) newPerson(t *testing.T, account *lab.Account) string {
	t.Helper()
	user := unique("person")
	require.NoError(t, s.enrol(user, account))
	return s.provider.Token(user)
}

func fromVault(server *lab.Server, user string, vault object, secrets map[string]string, settings ...object) host.Source {
	entry := with(server.Cluster("alpha", cluster.Monitor), object{"credentials": "vault", "user": user})
	return plugin.NewSource(object{"vault": vault, "clusters": []any{with(entry, settings...)}}, secrets)
}

func TestVaultSecrets(t *testing.T) {
	v := must(cluster.StartVault(true))(t)
	t.Cleanup(v.Stop)
	at := object{"address": v.Address}
	secrets := map[string]string{"vaultToken": must(v.Token("reader", "1h"))(t), "caCert": v.CACert}
	require.NoError(t, v.Put("monitor", object{"private_key": cluster.Monitor.PrivateKey}))

	t.Run("both versions of KV", func(t *testing.T) {
		seesWorkload(t, fromVault(cluster.SSH, "monitor", at, secrets))
		require.NoError(t, v.Write("old/team/127.0.0.1", object{"user": "monitor", "password": cluster.Monitor.Password}))
		old := with(at, object{"mount": "/old/"})
		assert.NotContains(t, health(t, fromVault(cluster.SSH, "team", old, secrets), backend.HealthStatusOk), "Warning")
		assert.Contains(t, failure(t, fromVault(cluster.SSH, "team", old, secrets, object{"authMethod": "keypair"}), `{}`), "old/team/127.0.0.1 in Vault has no private_key")
	})

	t.Run("a rotated secret", func(t *testing.T) {
		account, key := newAccount(t, "bash", nil), newKey(t, "-t", "ed25519", "-N", "open sesame")
		require.NoError(t, v.Put(account.Name, object{"password": "out of date"}))
		source := fromVault(cluster.SSH, account.Name, at, secrets, uncached)
		assert.Contains(t, failure(t, source, `{}`), "refused the password")
		require.NoError(t, account.Authorize(key.Public))
		require.NoError(t, v.Put(account.Name, object{"pkey": key.Private, "passphrase": "open sesame"}))
		eventually(t, func(c *assert.CollectT) {
			_, err := source.Query(t.Context(), `{}`)
			assert.NoError(c, err)
		})
		require.NoError(t, v.Root.KVv2("hpc").Delete(t.Context(), account.Name+"/127.0.0.1"))
		assert.Contains(t, health(t, source, backend.HealthStatusError), "is not found")
	})

	t.Run("renewal, and AppRole", func(t *testing.T) {
		require.NoError(t, v.Write("auth/approle/role/grafana", object{"token_policies": "reader", "token_ttl": "9s"}))
		id := must(v.Root.Logical().Read("auth/approle/role/grafana/role-id"))(t).Data["role_id"]
		secretID := must(v.Root.Logical().Write("auth/approle/role/grafana/secret-id", nil))(t).Data["secret_id"].(string)
		role := fromVault(cluster.SSH, "monitor", with(at, object{"roleId": id}), map[string]string{"vaultSecretId": secretID, "caCert": v.CACert})
		seesWorkload(t, role)

		token := must(v.Token("reader", "9s"))(t)
		expiry := func() any { return must(v.Root.Auth().Token().Lookup(token))(t).Data["expire_time"] }
		health(t, fromVault(cluster.SSH, "monitor", at, map[string]string{"vaultToken": token, "caCert": v.CACert}), backend.HealthStatusOk)
		for first := expiry(); expiry() == first; { // the look-up fails once the token has expired
			time.Sleep(100 * time.Millisecond)
		}

		require.NoError(t, v.Root.Sys().RevokePrefix("auth/approle"))
		assert.NotContains(t, health(t, role, backend.HealthStatusOk), "Warning")
	})

	t.Run("each failure has its message", func(t *testing.T) {
		const path = "hpc/monitor/127.0.0.1"
		messageWith := func(secrets map[string]string) string {
			message := failure(t, fromVault(cluster.SSH, "monitor", at, secrets), `{}`)
			assert.Contains(t, message, path)
			assert.NotContains(t, message, secrets["vaultToken"])
			return message
		}
		assert.Contains(t, failure(t, fromVault(cluster.SSH, "nobody", at, secrets), `{}`), "hpc/nobody/127.0.0.1 is not found")
		assert.Contains(t, messageWith(map[string]string{"vaultToken": must(v.Token("default", "1h"))(t), "caCert": v.CACert}), "denied")
		assert.Contains(t, messageWith(map[string]string{"vaultToken": secrets["vaultToken"]}), "caCert")

		working := fromVault(cluster.SSH, "monitor", at, secrets)
		seesWorkload(t, working)
		require.NoError(t, v.Root.Sys().Seal())
		assert.Contains(t, messageWith(secrets), "is sealed")
		assert.Contains(t, health(t, working, backend.HealthStatusOk), "is sealed")
		require.NoError(t, v.Unseal())
		assert.NotContains(t, health(t, working, backend.HealthStatusOk), "Warning")
	})
}

// unsigned returns a token with the same claims and the algorithm "none".
func unsigned(token string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(token, ".")[1] + "."
}

// forged returns the claims of one token under the signature of another.
func forged(claims, signed string) string {
	parts := strings.Split(signed, ".")
	return parts[0] + "." + strings.Split(claims, ".")[1] + "." + parts[2]
}

func TestEachViewerHasTheirOwnAccount(t *testing.T) {
	s, server := must(sharedSignOn())(t), startSSH(t)
	source := fromVault(server, "", object{"address": s.Address}, nil, object{"credentials": "vault-user", "cacheSeconds": 3600})
	as := func(token string) host.Source {
		viewer := source
		viewer.Role, viewer.Header = "Viewer", http.Header{"Authorization": {"Bearer " + token}}
		return viewer
	}
	const mine = `{"groupBy": ["account"], "filters": [{"key": "user", "operator": "=", "values": ["@me"]}]}`
	for range 2 {
		for user, account := range map[string]string{"alice": "physics", "bob": "biology"} {
			if got := column(rows(t, as(s.provider.Token(user)), mine), "account"); lab.IsRoot() { // else all jobs are one user's
				assert.Equal(t, []any{account}, got)
			}
		}
	}
	assert.Equal(t, 2, server.Logins())
	assert.Contains(t, server.Log(), "Accepted publickey for alice")
	assert.Contains(t, server.Log(), "Accepted publickey for bob")

	// A name that has passed to another person does not bring the first one's connection along.
	seesWorkload(t, as(s.provider.Token("alice", object{"sub": "another"})))
	assert.Equal(t, 3, server.Logins())

	opaque := as("not-a-jwt")
	opaque.Header.Set("X-Id-Token", s.provider.Token("bob"))
	seesWorkload(t, opaque)

	alice := s.provider.Token("alice")
	for token, want := range map[string]string{
		unsigned(alice):                                             "denied",
		forged(alice, s.provider.Token("bob")):                      "denied",
		s.provider.Token("alice", object{"aud": "another"}):         "denied",
		s.provider.Token("alice", object{"exp": time.Now().Unix()}): "expired",
		s.provider.Token("bob/../alice"):                            "cannot name a folder",
		s.provider.Token(".."):                                      "cannot name a folder",
	} {
		message := failure(t, as(token), `{}`)
		assert.Contains(t, message, want)
		assert.NotContains(t, message, token)
		assert.Equal(t, sums{"alpha": 0}, gauges(t, as(token)).by("hpc_up", "hpc"))
	}
	assert.Contains(t, failure(t, source, `{}`), "carries no token")
	assert.Contains(t, health(t, source, backend.HealthStatusError), "carries no token")
	assert.Contains(t, string(must(source.Resource(t.Context(), "GET", "metrics"))(t).Body), "carries no token")
	assert.Equal(t, 3, server.Logins())
}
