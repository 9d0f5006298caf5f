package remote

import (
	"testing"

	"github.com/stretchr/testify/require"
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
