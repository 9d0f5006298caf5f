package remote

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// HostKeyError says that a host presented a key that is not trusted.
type HostKeyError struct {
	Address     string `json:"address"`
	Type        string `json:"type"`
	Fingerprint string `json:"fingerprint"`
	Jump        bool   `json:"jump"`    // whether it is the jump host's
	Changed     bool   `json:"changed"` // whether other keys are trusted for the host

	advice string
}

func (e *HostKeyError) Error() string {
	return fmt.Sprintf("%s presents the %s host key %s, %s", describeHost(e.Address, e.Jump), e.Type, e.Fingerprint, e.advice)
}

// verify returns nil if key is trusted for address.
func (h HostKeys) verify(address string, key ssh.PublicKey) *HostKeyError {
	refusal := &HostKeyError{
		Address:     address,
		Type:        plainKey(key).Type(),
		Fingerprint: ssh.FingerprintSHA256(plainKey(key)),
		Changed:     h.TrustsAny(),
	}
	cert, _ := key.(*ssh.Certificate)
	switch {
	case slices.Contains(h.revoked, refusal.Fingerprint):
		refusal.Changed, refusal.advice = true, "which is revoked in "+h.Where+": tell the site"
	case slices.Contains(h.trusted, refusal.Fingerprint):
		return nil
	case cert != nil && h.isAuthority(cert.SignatureKey, address):
		checker := ssh.CertChecker{IsHostAuthority: h.isAuthority}
		err := checker.CheckHostKey(asPrincipal(address, cert), nil, cert)
		if err == nil {
			return nil
		}
		refusal.advice = fmt.Sprintf("whose certificate is not valid (%s): tell the site", strings.TrimPrefix(err.Error(), "ssh: "))
	case slices.Contains(h.elsewhere, refusal.Fingerprint):
		refusal.advice = "which " + h.Where + " lists only for another host name: if that is the same machine, add it for this name"
	case refusal.Changed:
		refusal.advice = "which is not the one in " + h.Where + ": the key has changed, or another machine answers. " +
			"No secret was sent. Replace the key only once the site has confirmed this fingerprint"
	default:
		refusal.advice = "which is not trusted yet: compare it with the one that the site publishes, then add it to " + h.Where
	}
	return refusal
}

// asPrincipal puts the principal that matches the host in its place. OpenSSH allows
// wildcards in those, and the library does not.
func asPrincipal(address string, cert *ssh.Certificate) string {
	host, port, _ := net.SplitHostPort(address)
	if i := slices.IndexFunc(cert.ValidPrincipals, func(principal string) bool { return matchHost(principal, host) }); i >= 0 {
		return net.JoinHostPort(cert.ValidPrincipals[i], port)
	}
	return address
}

func (h HostKeys) isAuthority(key ssh.PublicKey, _ string) bool {
	fingerprint := ssh.FingerprintSHA256(key)
	return slices.Contains(h.authorities, fingerprint) && !slices.Contains(h.revoked, fingerprint)
}

// algorithms lists the host key algorithms to offer: those that could match
// first, and otherwise in OpenSSH's order, so that a fingerprint in a message is
// the one that ssh shows.
func (h HostKeys) algorithms() []string {
	var certificates, likely, others []string
	if len(h.authorities) > 0 {
		certificates = []string{
			ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
			ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01,
		}
	}
	for _, algorithm := range []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	} {
		if slices.Contains(h.types, keyType(algorithm)) {
			likely = append(likely, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return slices.Concat(certificates, likely, others)
}

// mayMatchAnother reports whether a host that was refused is worth asking for a
// key of another type. A fingerprint does not tell the type of its key.
func (h HostKeys) mayMatchAnother() bool {
	return len(h.trusted) > len(h.types) || len(h.trusted)+len(h.authorities) > 1
}

// keyType returns the type of the keys that an algorithm uses.
func keyType(algorithm string) string {
	return strings.NewReplacer("rsa-sha2-256", ssh.KeyAlgoRSA, "rsa-sha2-512", ssh.KeyAlgoRSA).Replace(algorithm)
}
