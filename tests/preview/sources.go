package preview

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"queuescope/pkg/settings"
	"queuescope/tests/host"
)

// save adds a data source, or changes it. As in Grafana, the secrets that it does
// not name stay as they were.
func (s *Server) save(uid string, jsonData object, secrets map[string]string) (host.Source, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source, exists := s.sources[uid]
	if !exists {
		source = s.config.Plugin.NewSource(nil, nil)
		source.Settings.UID = uid
	}
	merged := map[string]string{}
	maps.Copy(merged, source.Settings.DecryptedSecureJSONData)
	maps.Copy(merged, secrets)
	source = source.Saved(jsonData, merged)

	for _, address := range slices.Concat(sshAddresses(source), webAddresses(jsonData)) {
		if !slices.Contains(s.config.Reachable, address) {
			return host.Source{}, fmt.Errorf("the preview reaches only its lab (%s), not %s: try other hosts in Grafana, or with \"queuescope check\"",
				strings.Join(s.config.Reachable, ", "), address)
		}
	}
	s.sources[uid] = source
	return source, nil
}

func sshAddresses(source host.Source) (addresses []string) {
	// The plugin connects to nothing if it cannot read its settings.
	parsed, _ := settings.Parse(source.Settings.JSONData, source.Settings.DecryptedSecureJSONData)
	for _, c := range parsed.Clusters {
		addresses = append(addresses, c.Login.Addresses...)
		if c.Jump != nil {
			addresses = append(addresses, c.Jump.Addresses...)
		}
	}
	return addresses
}

// webKeys are the settings that hold a URL, or an object for which a URL may stand.
var webKeys = []string{"url", "address", "elasticsearch", "influx", "vault"}

func webAddresses(value any) (addresses []string) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			addresses = append(addresses, webAddresses(item)...)
		}
	}
	fields, _ := value.(object)
	for key, field := range fields {
		switch field.(type) {
		case object, []any, nil:
			addresses = append(addresses, webAddresses(field)...)
		default:
			if text := strings.TrimSpace(fmt.Sprint(field)); text != "" && slices.Contains(webKeys, key) {
				addresses = append(addresses, hostOf(text))
			}
		}
	}
	return addresses
}

func hostOf(text string) string {
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return text
}

func (s *Server) find(w http.ResponseWriter, uid string) (host.Source, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source, ok := s.sources[uid]
	if !ok {
		fail(w, http.StatusNotFound, fmt.Sprintf("There is no data source %q.", uid))
	}
	return source, ok
}

func (s *Server) withSource(serve func(http.ResponseWriter, *http.Request, host.Source)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if source, ok := s.find(w, r.PathValue("uid")); ok {
			serve(w, r, source)
		}
	}
}

func (s *Server) serveSave(w http.ResponseWriter, r *http.Request) {
	var body struct {
		JSONData       object
		SecureJSONData map[string]string
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	source, err := s.save(r.PathValue("uid"), body.JSONData, body.SecureJSONData)
	if err != nil {
		fail(w, http.StatusBadRequest, "Not saved: "+err.Error()+".")
		return
	}
	serveSettings(w, r, source)
}

// serveSettings tells which secrets are set, and never their values.
func serveSettings(w http.ResponseWriter, _ *http.Request, source host.Source) {
	saved, set := source.Settings, map[string]bool{}
	for key, value := range saved.DecryptedSecureJSONData {
		if value != "" {
			set[key] = true
		}
	}
	reply(w, http.StatusOK, object{
		"id": saved.ID, "uid": saved.UID, "name": saved.Name, "type": saved.Type, "version": saved.Updated.UnixMilli(),
		"readOnly": false, "jsonData": saved.JSONData, "secureJsonFields": set,
	})
}
