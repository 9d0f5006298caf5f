package lab

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
)

// Account is a user of the lab. Accounts exist only for the lab's programs, which
// read them through nss_wrapper. Without root, all share the caller's user id.
type Account struct {
	Name, Home string
	// Owner is the name that Slurm shows for the account's jobs, and Group its group.
	Owner, Group string
	// PrivateKey and Password both log in.
	PrivateKey, Password string

	lab      *Lab
	shell    string
	uid, gid int
}

// The password of every account, and its hash.
const (
	password     = "correct horse $battery"
	passwordHash = "$6$queuescope$UHOUJkRTpuJ.A3m1FnN9Q/U1kZ7f3F.FUcYmay6hlqY7VjGSLLS0KjXHDrnzUFLajdx/NWizd6074fi.Jvuek."
)

func (l *Lab) setUpAccounts() (err error) {
	l.env = []string{
		"PATH=" + SlurmPrefix() + "/bin:/usr/bin:/bin",
		"SLURM_CONF=" + l.Path("slurm.conf"),
		"LD_PRELOAD=" + library("libnss_wrapper.so"),
		"NSS_WRAPPER_PASSWD=" + l.Path("passwd"),
		"NSS_WRAPPER_GROUP=" + l.Path("group"),
		// Slurm binds to the address of the host's name, which must be loopback.
		"NSS_WRAPPER_HOSTS=" + l.Path("hosts"),
		"NSS_WRAPPER_HOSTNAME=localhost",
		// The cluster is in another time zone than whatever reads it.
		"TZ=LAB-5:30",
	}
	if err := l.write("hosts", "127.0.0.1 localhost\n", 0o644); err != nil {
		return err
	}
	for _, name := range []string{"alice", "bob"} {
		if _, err := l.AddAccount(name, "bash", nil); err != nil {
			return err
		}
	}
	l.Monitor, err = l.AddAccount("monitor", "bash", nil)
	return err
}

// caller is the user who runs the lab, and Slurm with it.
func caller() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "caller"
}

// AddAccount creates an account whose home folder holds files.
func (l *Lab) AddAccount(name, shell string, files map[string]string) (*Account, error) {
	a := &Account{
		Name: name, Home: l.Path("home", name), Owner: caller(), Group: "lab", Password: password,
		lab: l, shell: program(shell), uid: os.Getuid(), gid: os.Getgid(),
	}
	key, err := NewKey(l.Path("keys", name), "-t", "ed25519", "-N", "")
	if err != nil {
		return nil, err
	}
	a.PrivateKey = key.Private
	err = errors.Join(os.MkdirAll(a.Home, 0o755), a.Authorize(key.Public))
	if prefix := SlurmPrefix(); prefix != "/usr" { // Debian's profile resets PATH
		err = errors.Join(err, l.write(filepath.Join("home", name, ".profile"), "PATH="+prefix+"/bin:$PATH\n", 0o644))
	}
	for file, text := range files {
		err = errors.Join(err, l.write(filepath.Join("home", name, file), text, 0o755))
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if IsRoot() {
		a.Owner, a.uid, a.gid = name, 61_000+len(l.accounts), 61_000
		err = errors.Join(err, os.Chown(a.Home, a.uid, a.gid))
	}
	l.accounts = append(l.accounts, a)
	return a, errors.Join(err, l.writeAccounts())
}

func (l *Lab) writeAccounts() error {
	passwd := fmt.Sprintf("%s:*:%d:%d::%s:/bin/sh\nsshd:*:60998:60998::/:/bin/false\nnobody:*:65534:65534::/:/bin/false\n",
		caller(), os.Getuid(), os.Getgid(), l.Dir)
	pam := ""
	for _, a := range l.accounts {
		passwd += fmt.Sprintf("%s:%s:%d:%d::%s:%s\n", a.Name, passwordHash, a.uid, a.gid, a.Home, a.shell)
		pam += fmt.Sprintf("%s:%s:sshd\n", a.Name, password)
	}
	group := fmt.Sprintf("lab:*:%d:\nroot:*:0:\n", l.accounts[0].gid)
	return errors.Join(
		l.write("passwd.new", passwd, 0o644), os.Rename(l.Path("passwd.new"), l.Path("passwd")),
		l.write("group.new", group, 0o644), os.Rename(l.Path("group.new"), l.Path("group")),
		l.write("passwords", pam, 0o644),
	)
}

// Account returns the account of this name. The lab starts with alice, bob and monitor.
func (l *Lab) Account(name string) *Account {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.accounts {
		if a.Name == name {
			return a
		}
	}
	panic("the lab has no account " + name)
}

// Authorize adds a line to the account's authorized_keys.
func (a *Account) Authorize(line string) error {
	name := filepath.Join("home", a.Name, ".ssh", "authorized_keys")
	before, _ := os.ReadFile(a.lab.Path(name))
	return a.lab.write(name, string(before)+strings.TrimSpace(line)+"\n", 0o644)
}

// Command prepares a program to run in the lab as its administrator.
func (l *Lab) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(program(args[0]), args[1:]...)
	cmd.Env, cmd.Dir = append([]string{"SLURM_TIME_FORMAT=%s"}, l.env...), l.Dir
	return cmd
}

// Run runs a program as the lab's administrator, and returns what it prints.
func (l *Lab) Run(args ...string) (string, error) { return output(l.Command(args...)) }

// Run runs a program as the account, and returns what it prints.
func (a *Account) Run(args ...string) (string, error) {
	cmd := a.lab.Command(args...)
	if IsRoot() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}}
	}
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%.200s: %w: %s%s", strings.Join(cmd.Args, " "), err, stdout, stderr.Bytes())
	}
	return strings.TrimSpace(string(stdout)), nil
}
