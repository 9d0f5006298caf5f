package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/term"

	"queuescope/pkg/remote"
)

var defaultIdentities = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}

// signers returns the keys to offer: those of the host's identity files, then the
// agent's others. It asks for a passphrase only if it has nothing better.
func (o openSSH) signers(alias string, expand func(string) string) ([]ssh.Signer, error) {
	named := o.all(alias, "IdentityFile")
	paths := named
	if len(paths) == 0 {
		paths = defaultIdentities
	}
	inAgent := agentSigners(expand(cmp.Or(strings.TrimPrefix(o.first(alias, "IdentityAgent"), "SSH_AUTH_SOCK"), os.Getenv("SSH_AUTH_SOCK"))))

	var (
		signers []ssh.Signer
		unlock  func() ([]ssh.Signer, error) // opens the first key that is locked
	)
	for _, path := range paths {
		path = expand(path)
		public, _ := os.ReadFile(strings.TrimSuffix(path, ".pub") + ".pub") // any of these files may be missing
		certificate, _ := os.ReadFile(expand(cmp.Or(o.first(alias, "CertificateFile"), path+"-cert.pub")))
		if key, _, _, _, err := ssh.ParseAuthorizedKey(public); err == nil {
			if i := slices.IndexFunc(inAgent, func(s ssh.Signer) bool { return bytes.Equal(s.PublicKey().Marshal(), key.Marshal()) }); i >= 0 {
				if certified, err := remote.Certify(inAgent[i], string(certificate)); err == nil {
					signers = append(signers, certified)
				}
				signers = append(signers, inAgent[i])
				inAgent = slices.Delete(inAgent, i, i+1)
			}
		}
		private, _ := os.ReadFile(path)
		keys, err := remote.ParseKey(string(private), "", string(certificate))
		if errors.Is(err, remote.ErrLocked) && unlock == nil {
			unlock = func() ([]ssh.Signer, error) {
				passphrase, err := ask("Passphrase for " + path + ": ")
				if err != nil {
					return nil, fmt.Errorf("%s has a passphrase: add the key to the agent with ssh-add, since %w", path, err)
				}
				return remote.ParseKey(string(private), passphrase, string(certificate))
			}
		} else if err != nil {
			keys, _ = remote.ParseKey(string(private), "", "") // the certificate may be another key's
		}
		signers = append(signers, keys...)
	}

	if strings.EqualFold(o.first(alias, "IdentitiesOnly"), "yes") {
		inAgent = nil
	}
	if unlock != nil && len(signers) == 0 && len(inAgent) == 0 {
		return unlock()
	}
	return withoutRepeats(append(signers, inAgent...)), nil
}

// withoutRepeats matters because a server allows only a few tries.
func withoutRepeats(signers []ssh.Signer) []ssh.Signer {
	seen := map[string]bool{}
	return slices.DeleteFunc(signers, func(s ssh.Signer) bool {
		key := string(s.PublicKey().Marshal())
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// agentSigners does without an agent that does not answer. Its socket stays open
// for as long as the program runs.
func agentSigners(socket string) []ssh.Signer {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil
	}
	signers, _ := agent.NewClient(conn).Signers()
	return signers
}

func ask(prompt string) (string, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		return "", errors.New("there is no terminal to ask on")
	}
	fmt.Fprint(os.Stderr, prompt)
	answer, err := term.ReadPassword(stdin)
	fmt.Fprintln(os.Stderr)
	return string(answer), err
}
