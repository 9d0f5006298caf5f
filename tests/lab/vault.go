package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/hashicorp/vault/api"
)

// Vault is a real Vault in its development mode, with KV version 2 at hpc and version 1 at old.
type Vault struct {
	*Daemon
	Address string
	Root    *api.Client
	CACert  string // of its own authority, if it speaks TLS

	unsealKey string
}

// StartVault starts another Vault.
func (l *Lab) StartVault(tls bool) (*Vault, error) {
	prefix, err := RequireConda("vault")
	if err != nil {
		return nil, err
	}
	// Vault takes the port after its own for its cluster.
	port := FreePort()
	for next := FreePort(); next != port+1; next = FreePort() {
		port = next
	}
	name, address := "vault-"+strconv.Itoa(port), fmt.Sprintf("127.0.0.1:%d", port)
	if err := os.Mkdir(l.Path(name), 0o700); err != nil {
		return nil, err
	}
	v := &Vault{Address: "http://" + address}
	args := []string{filepath.Join(prefix, "bin", "vault"), "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=root", "-dev-listen-address=" + address}
	if tls {
		v.Address, args = "https://"+address, append(args, "-dev-tls", "-dev-tls-cert-dir="+l.Path(name))
	}
	ready := func() error {
		// It prints the key once it has set itself up.
		log, _ := os.ReadFile(l.Path(name + ".log"))
		m := regexp.MustCompile(`Unseal Key: (\S+)\s`).FindSubmatch(log)
		if m == nil {
			return errors.New("it has printed no unseal key")
		}
		v.unsealKey = string(m[1])
		return nil
	}
	if v.Daemon, err = l.StartDaemon(name, []string{"HOME=" + l.Path(name), "CHECKPOINT_DISABLE=1", "DBUS_SESSION_BUS_ADDRESS=/dev/null"}, ready, args...); err != nil {
		return nil, err
	}
	config := api.DefaultConfig()
	config.Address = v.Address
	if tls {
		ca, err := os.ReadFile(l.Path(name, "vault-ca.pem"))
		if err := errors.Join(err, config.ConfigureTLS(&api.TLSConfig{CACertBytes: ca})); err != nil {
			return nil, err
		}
		v.CACert = string(ca)
	}
	if v.Root, err = api.NewClient(config); err != nil {
		return nil, err
	}
	v.Root.SetToken("root")
	return v, errors.Join(
		v.Write("sys/mounts/hpc", map[string]any{"type": "kv", "options": map[string]any{"version": "2"}}),
		v.Write("sys/mounts/old", map[string]any{"type": "kv", "options": map[string]any{"version": "1"}}),
		v.Write("sys/policies/acl/reader", map[string]any{"policy": `path "hpc/*" { capabilities = ["read"] }` + "\n" + `path "old/*" { capabilities = ["read"] }`}),
		v.Write("sys/auth/approle", map[string]any{"type": "approle"}),
	)
}

// Write writes to any path, as root.
func (v *Vault) Write(path string, body map[string]any) error {
	_, err := v.Root.Logical().Write(path, body)
	return err
}

// Put stores a user's secret for the lab's host at hpc.
func (v *Vault) Put(user string, secret map[string]any) error {
	// A new mount takes a moment to get ready.
	return Await("Vault to take a secret", func() error { return v.Write("hpc/data/"+user+"/127.0.0.1", map[string]any{"data": secret}) })
}

// Token returns a new token with a policy. The policy reader may read every secret.
func (v *Vault) Token(policy, ttl string) (string, error) {
	secret, err := v.Root.Auth().Token().Create(&api.TokenCreateRequest{Policies: []string{policy}, TTL: ttl})
	if err != nil {
		return "", err
	}
	return secret.Auth.ClientToken, nil
}

// Trust turns on JWT login for a provider's tokens.
func (v *Vault) Trust(p *Provider) error {
	return errors.Join(
		v.Write("sys/auth/jwt", map[string]any{"type": "jwt"}),
		v.Write("auth/jwt/config", map[string]any{"oidc_discovery_url": p.Issuer, "bound_issuer": p.Issuer}),
	)
}

// Admit adds a role, named after the user, that may read their own folder.
func (v *Vault) Admit(user string) error {
	return errors.Join(
		v.Write("sys/policies/acl/"+user, map[string]any{"policy": fmt.Sprintf(`path "hpc/data/%s/*" { capabilities = ["read"] }`, user)}),
		v.Write("auth/jwt/role/"+user, map[string]any{
			"role_type": "jwt", "user_claim": "sub", "bound_audiences": Audience, "token_policies": user,
			"bound_claims": map[string]any{"preferred_username": user},
		}),
	)
}

// Unseal undoes Root.Sys().Seal().
func (v *Vault) Unseal() error {
	_, err := v.Root.Sys().Unseal(v.unsealKey)
	return err
}
