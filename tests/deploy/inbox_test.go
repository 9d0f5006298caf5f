package deploy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"queuescope/tests/lab"
)

const operators, mailUser = "operators@example.org", "mailer"

// inbox is a mail server that wants a password, and a stand-in for Slack's webhook.
type inbox struct {
	smtp, webhook string

	mu       sync.Mutex
	received []string
}

func newInbox(t *testing.T) *inbox {
	t.Helper()
	in := &inbox{}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &delivery{inbox: in}, nil }))
	server.AllowInsecureAuth = true
	go func() { _ = server.Serve(listener) }()
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Attachments [1]struct{ Title string } }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&message))
		in.add(r.URL.Path, message.Attachments[0].Title)
		_, _ = io.WriteString(w, "ok")
	}))
	t.Cleanup(func() {
		slack.Close()
		assert.NoError(t, server.Close())
	})
	in.smtp, in.webhook = listener.Addr().String(), slack.URL+"/secret-hook"
	return in
}

func (in *inbox) add(to, title string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.received = append(in.received, to+" "+title)
}

// await waits for a mail and a message that have this title.
func (in *inbox) await(t *testing.T, title string) {
	t.Helper()
	require.NoError(t, lab.Await(title, func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		if slices.Contains(in.received, operators+" "+title) && slices.Contains(in.received, "/secret-hook "+title) {
			return nil
		}
		return fmt.Errorf("received only %q", in.received)
	}))
}

type delivery struct {
	*inbox
	known bool
	to    string
}

func (*delivery) AuthMechanisms() []string { return []string{sasl.Plain} }

func (d *delivery) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		d.known = user == mailUser && password == awkward
		return nil
	}), nil
}

func (d *delivery) Mail(string, *smtp.MailOptions) error {
	if !d.known {
		return errors.New("no such user or password")
	}
	return nil
}

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.to = to
	return nil
}

func (d *delivery) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err == nil {
		d.add(d.to, message.Header.Get("Subject"))
	}
	return err
}

func (*delivery) Reset()        {}
func (*delivery) Logout() error { return nil }

var waits = regexp.MustCompile(`\b(scrape_interval|scrape_timeout|evaluation_interval|for|group_wait|group_interval): \w+`)

// hasten cuts the waits in files of Prometheus and Alertmanager. TestRules holds the real ones.
func hasten(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		write(t, path, waits.ReplaceAllString(read(t, path), "$1: 2s"))
	}
}

func TestRules(t *testing.T) {
	t.Parallel()
	requireServers(t)
	require.NoError(t, lab.RequirePromtool())
	assert.Contains(t, must(try(root, "promtool", "test", "rules", "provisioning/prometheus/rules_test.yml"))(t), "SUCCESS")
}
