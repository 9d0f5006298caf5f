package plugin

import (
	"net/http"
	"slices"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"queuescope/pkg/fleet"
	"queuescope/pkg/oidc"
)

// forwarded returns the viewer's access token and ID token. Not every provider's
// access token is a JWT. A caller can forge either header, so they prove nothing yet.
func forwarded(header http.Header) fleet.Tokens {
	tokens := fleet.Tokens{oidc.Bearer(header.Get(backend.OAuthIdentityTokenHeaderName)), header.Get(backend.OAuthIdentityIDTokenHeaderName)}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" })
}
