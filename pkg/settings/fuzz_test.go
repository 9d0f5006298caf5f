package settings

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSettings checks that a cluster without an error is fit for use, and that no message holds a secret.
func FuzzSettings(f *testing.F) {
	f.Add(`{"clusters": [{"name": "a", "host": "ssh://me@h:2, [::1]", "port": 22, "modules": "slurm/1", "path": ["/a:/b"], "cacheSeconds": "0.5", "jump": "j", "trackJobs": [1]}]}`)
	f.Add(`{"clusters": {"name": "a", "host": "h", "user": "u", "elasticsearch": "es:9200/x/slurm/_doc", "influx": {"url": "https://i/", "databse": 1}, "timeoutSeconds": 1e3}}`)
	f.Add(`{"vault": {"address": "v:8200/v1/", "mount": "/m/"}, "clusters": [{"name": "a", "host": "h", "credentials": "vault-user"}, {"name": "a", "lookbackDays": "NaN"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		const secret = "hunter\u00b2"
		s, err := Parse([]byte(text), map[string]string{"a.password": secret, "a.influxToken": secret, "vaultToken": secret, "a.pasword": secret})
		said, names := fmt.Sprint(err, s.Warnings), map[string]bool{}
		for _, c := range s.Clusters {
			require.False(t, names[c.Name], c.Name)
			if names[c.Name] = true; c.Err != nil {
				said += c.Err.Error()
				continue
			}
			require.True(t, c.Timeout > 0 && c.Cache >= 0 && c.Lookback >= 0)
			require.False(t, strings.ContainsAny(c.Name+strings.Join(c.Modules, "")+strings.Join(c.Path, ""), " \n;&|<>$`\\\"':"))
			require.NotEmpty(t, c.Login.Addresses)
			for _, address := range c.Login.Addresses {
				_, _, err := net.SplitHostPort(address)
				require.NoError(t, err)
			}
			if c.Elasticsearch != nil {
				require.Regexp(t, `^https?://[^/@?#]+(/[^?#]*)?$`, c.Elasticsearch.URL)
				require.Regexp(t, `^[^/?#]+$`, c.Elasticsearch.Index)
			}
		}
		if !strings.Contains(text, "hunter") {
			require.NotContains(t, said, secret)
		}
	})
}

// FuzzHost checks that an address names the host that it was made from.
func FuzzHost(f *testing.F) {
	for _, text := range []string{"h", "H.example:022", "ssh://me@h:22/", "[::1]:22", "fe80::1%eth0", "a@b@c", "::1%]", "000::%["} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		host, err := ParseHost(text)
		if err != nil {
			return
		}
		address, err := host.Address("")
		if err != nil {
			return
		}
		again, err := ParseHost(address)
		require.NoError(t, err, address)
		require.Equal(t, strings.ToLower(host.Name), again.Name)
		require.NotContains(t, address, "\n")
	})
}
