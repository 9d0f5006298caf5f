package settings

import (
	"cmp"
	"net/url"
	"strings"
)

// Server is an HTTP server and an account on it.
type Server struct {
	URL    string // with no slash at its end
	User   string
	Secret ServerSecret
	CACert string
}

// ServerSecret is a password, or a token that takes its place.
type ServerSecret struct{ Password, Token string }

// String keeps a secret out of anything that is printed.
func (ServerSecret) String() string { return "(secret)" }

// Elasticsearch is the index that Slurm's jobcomp/elasticsearch writes.
type Elasticsearch struct {
	Server
	Index   string
	Cluster string // Slurm's ClusterName, if the index holds several clusters
}

// Influx is the database that Slurm's acct_gather_profile/influxdb writes.
type Influx struct {
	Server
	Database, RetentionPolicy string
}

// parseStores reads a cluster's Elasticsearch and InfluxDB. A store without a URL is none.
func parseStores(c *Cluster, s, secrets *section, secretsName string) (warnings []string) {
	secret := func(key string) string { return secrets.secret(secretsName + "." + key) }
	caCert := secrets.secret("caCert")

	es := s.child("elasticsearch", "url")
	server, path := parseServer(es, ServerSecret{secret("elasticsearchPassword"), strings.TrimSpace(secret("elasticsearchApiKey"))}, caCert)
	cluster := es.text("cluster")
	if server.URL != "" {
		// The URL is JobCompLoc, which ends in the index and the type of its documents.
		if n := len(path); n > 1 && (path[n-1] == "_doc" || path[n-1] == "jobcomp") {
			path = path[:n-1]
		}
		index := "slurm" // which Slurm itself added before 20.11
		if n := len(path); n > 0 {
			path, index = path[:n-1], path[n-1]
		}
		server.URL = strings.Join(append([]string{server.URL}, path...), "/")
		c.Elasticsearch = &Elasticsearch{server, index, cluster}
	}

	influx := s.child("influx", "url")
	server, path = parseServer(influx, ServerSecret{secret("influxPassword"), strings.TrimSpace(secret("influxToken"))}, caCert)
	database, policy := cmp.Or(influx.text("database"), c.Name), influx.text("retentionPolicy")
	if server.URL != "" {
		server.URL = strings.Join(append([]string{server.URL}, path...), "/")
		c.Influx = &Influx{server, database, policy}
	}

	for _, store := range []*section{es, influx} {
		if store.err != nil {
			s.fail("%s: %w", store.where, store.err)
		}
		warnings = append(warnings, store.unknownKeys()...)
	}
	return warnings
}

// ParseURL reads an http or https address. It gives no error, which would repeat any password in the text.
func ParseURL(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// parseServer returns the URL's path apart from the rest, as escaped segments.
func parseServer(s *section, secret ServerSecret, caCert string) (Server, []string) {
	text, server := s.text("url"), Server{User: s.text("user"), Secret: secret, CACert: caCert}
	if text == "" {
		return server, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text // as Slurm's own settings allow
	}
	u, ok := ParseURL(text)
	switch {
	case !ok:
		s.fail(`"url" is not an HTTP address: write one like https://host:port`)
	case u.User != nil:
		s.fail(`"url" holds a user or a password, which every viewer could read: give them as "user" and as a secret`)
	default:
		server.URL = u.Scheme + "://" + u.Host
		return server, strings.FieldsFunc(u.EscapedPath(), func(r rune) bool { return r == '/' })
	}
	return server, nil
}
