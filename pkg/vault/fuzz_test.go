package vault

import (
	"net/url"
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"queuescope/pkg/settings"
)

// FuzzPlace checks that no user name or host leads out of the user's own folder.
func FuzzPlace(f *testing.F) {
	f.Add("alice@example.org", "login.example:2222")
	f.Add("../bob", "[::1]")
	f.Add("alice", "::1%/../../bob/login")
	c := &Client{config: settings.Vault{Mount: "hpc"}}
	f.Fuzz(func(t *testing.T, user, text string) {
		host, err := settings.ParseHost(text)
		if err != nil || checkUser(user) != nil {
			return
		}
		if address, err := host.Address(""); err == nil {
			require.Equal(t, "hpc/"+user, path.Dir(path.Clean(c.Path(Place{User: user, Address: address}))))
			unescaped, err := url.PathUnescape(user)
			require.NoError(t, err)
			require.Equal(t, user, unescaped)
		}
	})
}
