package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"queuescope/tests/lab"
)

// volume is the folder that the containers share.
type volume string

// Each file is root's, and at most one group may read it. These are the group_add of docker-compose.yaml.
const (
	rootAlone  = 0
	dataSource = 60001 // Grafana and the exporter
	scraping   = 60002 // Prometheus and the exporter
	alerting   = 60003
	vaultOwn   = 60004
	grafanaOwn = 60005
)

func (v volume) path(name string) string { return filepath.Join(string(v), name) }

// write replaces a file in one step, since containers may be running.
func (v volume) write(name, text string, group int) error {
	draft := v.path(name + ".new")
	err := os.WriteFile(draft, []byte(text), 0o600)
	if err == nil && group != rootAlone && lab.IsRoot() {
		err = errors.Join(os.Chown(draft, 0, group), os.Chmod(draft, 0o640)) //nolint:gosec // the group is who needs it
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, v.path(name))
}

// keep returns a file's text, which is fresh at the first start.
func (v volume) keep(name, fresh string, group int) (string, error) {
	text, err := os.ReadFile(v.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, v.write(name, fresh, group)
	}
	return string(text), err
}

// key returns the SSH key of this name, which is made at the first start.
func (v volume) key(name string) (private, public string, err error) {
	_, fresh, _ := ed25519.GenerateKey(rand.Reader) // which never fails
	block, err := ssh.MarshalPrivateKey(fresh, name)
	if err != nil {
		return "", "", err
	}
	if private, err = v.keep(name, string(pem.EncodeToMemory(block)), rootAlone); err != nil {
		return "", "", err
	}
	signer, err := ssh.ParsePrivateKey([]byte(private))
	if err != nil {
		return "", "", err
	}
	return private, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), nil
}

// assignments returns variables as with-env.sh reads them.
func assignments(variables map[string]string) string {
	text := ""
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text += name + "='" + strings.ReplaceAll(variables[name], "'", `'\''`) + "'\n"
	}
	return text
}
