package remote

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

var (
	passwordPrompt = regexp.MustCompile(`(?i)pass ?word|passwort|kennwort|mot de passe|contraseña|senha|wachtwoord`)
	codePrompt     = regexp.MustCompile(`(?i)one.?time|\b(t?otp|oath|2fa|mfa|pin|code|passcode|token|duo)\b|factor|authenticator|yubikey`)
	renewalPrompt  = regexp.MustCompile(`(?i)\b(new|current|old)\b|expired`)
	// A prompt may name the account and the host, and these may be called anything.
	accountInPrompt = regexp.MustCompile(`\S+@\S+`)
)

// attempt is one login to one host. It sends a password at most once, and only
// where a password is asked for.
type attempt struct {
	endpoint *Endpoint
	host     string // for messages

	passwordSent bool
	refusal      error // why the login cannot succeed, once that is known
}

// next picks the next method. It is an ssh.ClientAuthCallback.
func (a *attempt) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	open := func(method string) bool {
		return slices.Contains(state.AllowedMethods, method) &&
			!slices.Contains(state.TriedMethods, method) && !slices.Contains(state.PartialSuccessMethods, method)
	}
	hasPassword := a.endpoint.Password != "" && !a.passwordSent
	partly := len(state.PartialSuccessMethods) > 0
	switch {
	case a.refusal != nil:
	case len(a.endpoint.Signers) > 0 && open("publickey"):
		return ssh.PublicKeys(a.endpoint.Signers...), nil
	// Keyboard-interactive shows its prompt, so it is preferred: behind "password",
	// PAM would take the password as the answer to any question.
	case (hasPassword || partly) && open("keyboard-interactive"):
		return ssh.KeyboardInteractive(a.answer), nil
	case hasPassword && open("password"):
		a.passwordSent = true
		return ssh.Password(a.endpoint.Password), nil
	default:
		a.refusal = a.explain(state)
	}
	return nil, a.refusal
}

func (a *attempt) answer(_, _ string, questions []string, echoes []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	all := strings.TrimSpace(strings.Join(questions, " "))
	asked := accountInPrompt.ReplaceAllString(all, "")
	isPassword := len(questions) == 1 && !echoes[0] && passwordPrompt.MatchString(asked) && !codePrompt.MatchString(asked)
	switch {
	case !isPassword:
		a.refusal = fmt.Errorf("%s asks for a one-time code or another second factor (%.80q), which a monitor cannot give: ask the site for a key that works without one", a.host, all)
	case renewalPrompt.MatchString(asked):
		a.refusal = fmt.Errorf("the password of %s on %s has expired: log in there, change it, and enter the new one", a.endpoint.User, a.host)
	case a.passwordSent:
		a.refusal = a.wrongPassword()
	case a.endpoint.Password == "":
		a.refusal = fmt.Errorf("%s wants a password as well as the key: ask the site for a key that works alone", a.host)
	default:
		a.passwordSent = true
		return []string{a.endpoint.Password}, nil
	}
	return nil, a.refusal
}

func (a *attempt) wrongPassword() error {
	return fmt.Errorf("%s refused the password of %s: check the user name, and enter the password again", a.host, a.endpoint.User)
}

func (a *attempt) explain(state *ssh.ClientAuthContext) error {
	allowed := strings.Join(state.AllowedMethods, ", ")
	signers := a.endpoint.Signers
	switch {
	case len(state.PartialSuccessMethods) > 0:
		return fmt.Errorf("%s wants a second factor (%.80q): ask the site for a key that works alone", a.host, allowed)
	case a.passwordSent:
		return a.wrongPassword()
	case !slices.Contains(state.TriedMethods, "publickey"):
		return fmt.Errorf("%s does not take this kind of secret, only %.80q: give one of those", a.host, allowed)
	case expiry(signers) != "":
		return errors.New(a.host + " refused the key, and " + expiry(signers) + ": get a new certificate")
	}
	return fmt.Errorf("%s refused the key %s for %s: check the user name, and add the public key to ~/.ssh/authorized_keys there",
		a.host, ssh.FingerprintSHA256(plainKey(signers[0].PublicKey())), a.endpoint.User)
}
