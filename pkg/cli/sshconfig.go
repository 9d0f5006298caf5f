package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/kevinburke/ssh_config"

	"queuescope/pkg/remote"
	"queuescope/pkg/settings"
)

// openSSH is what the ssh program would go by.
type openSSH struct {
	home, localUser string
	askPassword     bool
	configs         []*ssh_config.Config
}

// openSSHConfig resolves a destination as ssh does.
func openSSHConfig(host settings.Host, localUser string, askPassword bool) (remote.Config, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return remote.Config{}, fmt.Errorf("cannot find ~/.ssh: %w", err)
	}
	o := openSSH{home: home, localUser: localUser, askPassword: askPassword}
	for _, path := range []string{filepath.Join(home, ".ssh", "config"), "/etc/ssh/ssh_config"} {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var config *ssh_config.Config
		if err == nil {
			config, err = ssh_config.DecodeBytes(withoutMatchBlocks(text))
		}
		if err != nil && len(o.configs) == 0 && strings.HasPrefix(path, home) {
			return remote.Config{}, fmt.Errorf("cannot read %s: %w", path, err)
		}
		// The system's file often includes others with Match conditions, and rarely matters.
		if err == nil {
			o.configs = append(o.configs, config)
		}
	}
	route, err := o.route(host, 0)
	if err != nil {
		return remote.Config{}, err
	}
	return remote.Config{Login: route[len(route)-1], Jumps: route[:len(route)-1]}, nil
}

// withoutMatchBlocks disables the Match blocks whose conditions the library
// refuses. Some of those run commands.
func withoutMatchBlocks(text []byte) []byte {
	var kept []byte
	for line := range bytes.Lines(text) {
		words := strings.Fields(strings.Replace(strings.ToLower(string(line)), "=", " ", 1))
		if len(words) > 1 && words[0] == "match" && words[1] != "all" && (words[1] != "host" || len(words) != 3) {
			line = []byte("Host !*\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

// all returns every value of an option, the user's before the system's.
func (o openSSH) all(alias, option string) []string {
	var values []string
	for _, config := range o.configs {
		found, _ := config.GetAll(alias, option) // it fails only on what Decode has refused
		values = append(values, found...)
	}
	return values
}

func (o openSSH) first(alias, option string) string { return cmp.Or(o.all(alias, option)...) }

// route returns the jump hosts in order, and then host itself.
func (o openSSH) route(host settings.Host, depth int) ([]remote.Endpoint, error) {
	if depth > 8 {
		return nil, fmt.Errorf("ProxyJump for %s leads in a circle: correct ~/.ssh/config", host.Name)
	}
	var route []remote.Endpoint
	jumps := o.first(host.Name, "ProxyJump")
	if command := o.first(host.Name, "ProxyCommand"); jumps == "" && command != "" && command != "none" {
		return nil, fmt.Errorf("~/.ssh/config has a ProxyCommand for %s, which is not run: use ProxyJump", host.Name)
	}
	if jumps != "" && jumps != "none" {
		for i, entry := range strings.Split(jumps, ",") {
			jump, err := settings.ParseHost(strings.TrimSpace(entry))
			if err != nil {
				return nil, fmt.Errorf("ProxyJump for %s: %w", host.Name, err)
			}
			stretch := make([]remote.Endpoint, 1)
			if i == 0 { // only the first is reached by its own ProxyJump
				stretch, err = o.route(jump, depth+1)
			} else {
				stretch[0], err = o.endpoint(jump)
			}
			if err != nil {
				return nil, err
			}
			route = append(route, stretch...)
		}
	}
	endpoint, err := o.endpoint(host)
	return append(route, endpoint), err
}

func (o openSSH) endpoint(host settings.Host) (remote.Endpoint, error) {
	alias := host.Name
	host.Name = strings.ReplaceAll(cmp.Or(o.first(alias, "HostName"), alias), "%h", alias)
	address, err := host.Address(o.first(alias, "Port"))
	if err != nil {
		return remote.Endpoint{}, err
	}
	e := remote.Endpoint{Addresses: []string{address}, User: cmp.Or(host.User, o.first(alias, "User"), o.localUser)}
	_, port, _ := net.SplitHostPort(address)
	tokens := strings.NewReplacer("%%", "%", "%d", o.home, "%h", host.Name, "%n", alias, "%p", port, "%r", e.User, "%u", o.localUser)
	expand := func(path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(o.home, rest)
		}
		return os.ExpandEnv(tokens.Replace(path))
	}

	var knownHosts []byte
	for path := range strings.FieldsSeq(cmp.Or(o.first(alias, "UserKnownHostsFile"), "~/.ssh/known_hosts ~/.ssh/known_hosts2") + " " +
		cmp.Or(o.first(alias, "GlobalKnownHostsFile"), "/etc/ssh/ssh_known_hosts")) {
		text, _ := os.ReadFile(expand(path)) // like ssh, do without a file that is not there
		knownHosts = append(append(knownHosts, text...), '\n')
	}
	if name := o.first(alias, "HostKeyAlias"); name != "" {
		address = net.JoinHostPort(name, "22")
	}
	e.HostKeys, _ = remote.ParseHostKeys(string(knownHosts), []string{address}) // and skip damaged lines
	e.HostKeys.Where = "known_hosts (logging in once with ssh does that)"

	if !o.askPassword {
		if e.Signers, err = o.signers(alias, expand); err != nil || len(e.Signers) > 0 {
			return e, err
		}
	}
	e.Password, err = ask(fmt.Sprintf("Password for %s@%s: ", e.User, host.Name))
	if err != nil {
		return e, fmt.Errorf("there is no key for %s in ~/.ssh or the agent, and no password: %w", alias, err)
	}
	return e, nil
}
