package main

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// alertmanagerConfig fills in the addresses, since Alertmanager reads no variables.
func alertmanagerConfig() (string, error) {
	var config struct {
		Receivers [1]struct {
			Name  string
			Email []map[string]any `yaml:"email_configs"`
			Slack []map[string]any `yaml:"slack_configs"`
		}
		Rest map[string]any `yaml:",inline"`
	}
	text, err := os.ReadFile(os.Getenv("ROUTES"))
	if err := errors.Join(err, yaml.Unmarshal(text, &config)); err != nil {
		return "", err
	}
	receiver := &config.Receivers[0]
	to, server := os.Getenv("ALERT_EMAIL"), os.Getenv("ALERT_SMTP_HOST")
	if _, _, err := net.SplitHostPort(server); to != "" && err != nil {
		return "", errors.New("ALERT_EMAIL needs a mail server and its port: add a line like ALERT_SMTP_HOST=smtp.example.org:587 to .env")
	}
	first, _, _ := strings.Cut(to, ",")
	receiver.Email = fill(receiver.Email, to, map[string]any{
		"to": to, "from": cmp.Or(os.Getenv("ALERT_FROM"), first), "smarthost": server, "require_tls": !strings.EqualFold(os.Getenv("ALERT_SMTP_TLS"), "false"),
		"auth_username": os.Getenv("ALERT_SMTP_USER"), "auth_password": os.Getenv("ALERT_SMTP_PASSWORD"),
	})
	webhook := os.Getenv("ALERT_SLACK_WEBHOOK")
	receiver.Slack = fill(receiver.Slack, webhook, map[string]any{"api_url": webhook})
	text, err = yaml.Marshal(config)
	return string(text), err
}

func fill(entries []map[string]any, address string, values map[string]any) []map[string]any {
	if address == "" {
		return nil
	}
	for _, entry := range entries {
		maps.Copy(entry, values)
	}
	return entries
}
