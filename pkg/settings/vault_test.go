package settings_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/pkg/settings"
)

func withVault(t *testing.T, vault string, secure map[string]string) settings.Settings {
	t.Helper()
	secure["plain.password"] = "hunter2"
	s, err := settings.Parse(fmt.Appendf(nil, `{"vault": %s, "clusters": [
		{"name": "plain", "host": "me@a"}, {"name": "shared", "host": "me@b", "credentials": "Vault"},
		{"name": "own", "host": "c", "credentials": "vault-user", "jump": "gate"}]}`, vault), secure)
	require.NoError(t, err)
	require.NoError(t, s.Clusters[0].Err)
	return s
}

func TestVaultSettings(t *testing.T) {
	s := withVault(t, `{"address": " vault.example:8200/v1/ ", "roleID": "x"}`, map[string]string{"vaultToken": "hunter2\n"})
	assert.Equal(t, settings.Vault{
		Address: "http://vault.example:8200", Mount: "hpc", JWTMount: "jwt", AppRoleMount: "approle", Secret: settings.VaultSecret{Token: "hunter2"},
	}, s.Vault)
	require.Len(t, s.Warnings, 2)
	assert.Contains(t, s.Warnings[0], "plain http")
	assert.Contains(t, s.Warnings[1], `"roleId"`)
	assert.NotContains(t, fmt.Sprintf("%+v", s), "hunter2")

	own := s.Clusters[2]
	require.NoError(t, own.Err)
	alice, bob := own.WithAccount("alice", settings.Secret{Password: "a"}), own.WithAccount("bob", settings.Secret{Password: "b"})
	assert.Equal(t, []string{"alice", "a", "bob", "b"}, []string{alice.Jump.User, alice.Jump.Secret.Password, bob.Jump.User, bob.Jump.Secret.Password})
}

func TestWrongVaultBreaksOnlyItsClusters(t *testing.T) {
	s := withVault(t, `"https://vault.example"`, map[string]string{})
	assert.ErrorContains(t, s.Clusters[1].Err, "vaultToken")
	assert.NoError(t, s.Clusters[2].Err)
	for _, vault := range []string{"null", `"ftp://vault.example"`, `"https://me:hunter2@vault.example"`} {
		for _, c := range withVault(t, vault, map[string]string{"vaultToken": "x"}).Clusters[1:] {
			require.ErrorContains(t, c.Err, "address of Vault")
			assert.NotContains(t, c.Err.Error(), "hunter2")
		}
	}
}
