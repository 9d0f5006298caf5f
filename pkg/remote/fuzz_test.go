package remote

import (
	"crypto/ed25519"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

// FuzzPastedKeys checks that no message repeats what may be a secret.
func FuzzPastedKeys(f *testing.F) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	f.Add("@cert-authority *.example,!a,|1|AAAA|AAAA " + key + " c " + key)
	f.Add("256 SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s x (RSA)")
	f.Add("-----BEGIN EC PRIVATE KEY----- Proc-Type: 4,ENCRYPTED DEK-Info: DES-CBC,0011223344556677 AAAAAAAAAAA= -----END EC PRIVATE KEY-----")
	f.Fuzz(func(t *testing.T, text string) {
		text += " hunter2"
		_, errHost := ParseHostKeys(text, []string{"a.example:22"})
		_, errKey := ParseKey(text, "hunter2", text)
		for _, err := range []error{errHost, errKey} {
			if err != nil {
				require.NotContains(t, err.Error(), "hunter2")
			}
		}
	})
}

// FuzzHostKeys checks that nothing is trusted which the text does not hold, or which it revokes.
func FuzzHostKeys(f *testing.F) {
	key, err := ssh.NewPublicKey(ed25519.PublicKey(make([]byte, ed25519.PublicKeySize)))
	require.NoError(f, err)
	public := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	f.Add("a.example,!b " + public)
	f.Add("[*.example]:22 " + public + " SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s")
	f.Add(`"` + ssh.FingerprintSHA256(key) + `\n"`)
	f.Fuzz(func(t *testing.T, text string) {
		trusts := func(text string) bool {
			keys, _ := ParseHostKeys(text, []string{"a.example:22"})
			require.NotEmpty(t, keys.algorithms())
			return keys.verify("a.example:22", key) == nil
		}
		if trusts(text) {
			require.True(t, strings.Contains(text, strings.Fields(public)[1]) || strings.Contains(text, strings.TrimPrefix(ssh.FingerprintSHA256(key), "SHA256:")))
		}
		require.False(t, trusts(text+"\n@revoked * "+public))
		require.Equal(t, trusts(text), trusts(text+"\nb.example "+public), "a line for another host changes nothing")
	})
}

// FuzzPrompts checks that a password is sent at most once, and never where it would be shown.
func FuzzPrompts(f *testing.F) {
	f.Add("(me@h) Password: ", "Password: ", false)
	f.Add("Password + OTP: ", "New password: ", true)
	f.Fuzz(func(t *testing.T, first, second string, echo bool) {
		a := attempt{endpoint: &Endpoint{User: "me", Password: "right"}}
		var sent []string
		for _, question := range []string{first, second} {
			answers, _ := a.answer("", "", []string{question}, []bool{echo})
			sent = append(sent, answers...)
		}
		require.True(t, len(sent) == 0 || (len(sent) == 1 && !echo))
	})
}
