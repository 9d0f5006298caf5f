package oidc

import (
	"context"
	"fmt"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
)

// checkSignature fetches the issuer's keys for each token. The library would keep
// them for good, and so go on trusting a key that was withdrawn, or a provider that is gone.
func (v *Verifier) checkSignature(ctx context.Context, token string) (Claims, error) {
	claims, err := UnverifiedClaims(token)
	if err == nil {
		err = v.checkClaims(claims) // what is refused anyway need not trouble the provider
	}
	if err != nil {
		return nil, err
	}
	client := *v.http
	client.Timeout = timeout // the library fetches keys outside the context
	ctx = gooidc.ClientContext(ctx, &client)
	provider, err := gooidc.NewProvider(ctx, v.config.Issuer)
	if err != nil {
		return nil, unreachable(err)
	}
	if _, err := provider.VerifierContext(ctx, &gooidc.Config{ClientID: v.config.Audience}).Verify(ctx, token); err != nil {
		return nil, fmt.Errorf("the token cannot be verified (%.200s): get a new one from %s", err.Error(), v.config.Issuer)
	}
	return claims, nil
}
