package collector

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// offline returns hosts whose every name leads to *ip, and that only note what they would dial.
func offline(t *testing.T, patterns string, ip *string) (Hosts, *[]string) {
	t.Helper()
	h, err := ParseHosts(patterns)
	require.NoError(t, err)
	dialled := &[]string{}
	h.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(*ip)}, nil
	}
	h.dial = func(_ context.Context, _, address string) (net.Conn, error) {
		*dialled = append(*dialled, address)
		return nil, errors.New("offline")
	}
	return h, dialled
}

func TestAllowedHosts(t *testing.T) {
	for _, c := range []struct {
		patterns, host, ip string
		allowed            bool
	}{
		{"", "login.example", "192.0.2.1", true},
		{"", "10.1.2.3", "10.1.2.3", true},
		{"", "localhost", "192.0.2.1", false},
		{"", "a.localhost.", "192.0.2.1", false},
		{"", "127.8.9.1", "", false},
		{"", "::1", "", false},
		{"", "::", "", false},
		{"", "0.0.0.0", "", false},
		{"", "::ffff:127.0.0.1", "", false},
		{"", "fe80::1%eth0", "", false},
		{"", "login.example", "169.254.1.1", false},
		{"", "login.example", "::ffff:127.0.0.1", false},
		{"*.hpc.example, other", "login.hpc.example", "192.0.2.1", true},
		{"*.hpc.example", "login.hpc.example.org", "192.0.2.1", false},
		{"LocalHost", "localhost", "127.0.0.1", true},
		{"192.0.2.0/24", "login.example", "192.0.2.1", true},
		{"192.0.2.0/24", "login.example", "198.51.100.1", false},
		{"192.0.2.*", "192.0.2.1", "192.0.2.1", true},
		{"192.0.2.*", "192.0.2.example", "127.0.0.1", false},
	} {
		h, dialled := offline(t, c.patterns, &c.ip)
		address := net.JoinHostPort(c.host, "22")
		assert.Equal(t, c.allowed, h.check(t.Context(), address) == nil, "%+v", c)
		_, err := h.Dial(t.Context(), "tcp", address)
		if c.allowed {
			assert.Equal(t, []string{net.JoinHostPort(c.ip, "22")}, *dialled, "%+v", c)
		} else {
			assert.ErrorIs(t, err, errNotAllowed, "%+v", c)
			assert.Empty(t, *dialled, "%+v", c)
		}
	}
	_, err := ParseHosts("login.example:22")
	assert.ErrorContains(t, err, "with no port")
}

func TestNameThatMovesIsJudgedAgain(t *testing.T) {
	ip := "192.0.2.1"
	h, dialled := offline(t, "", &ip)
	require.NoError(t, h.check(t.Context(), "login.example:22"))
	ip = "127.0.0.1"
	_, err := h.Dial(t.Context(), "tcp", "login.example:22")
	assert.ErrorIs(t, err, errNotAllowed)
	assert.Empty(t, *dialled)
}
