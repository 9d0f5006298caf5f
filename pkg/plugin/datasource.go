// Package plugin holds Grafana's handlers.
package plugin

import (
	"context"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/instancemgmt"

	"queuescope/pkg/fleet"
	"queuescope/pkg/settings"
)

// Datasource is one data source with one version of its settings.
type Datasource struct {
	settings settings.Settings
	fleet    *fleet.Fleet
	err      error // why the settings cannot be read
}

var (
	_ backend.QueryDataHandler      = (*Datasource)(nil)
	_ backend.CheckHealthHandler    = (*Datasource)(nil)
	_ backend.CallResourceHandler   = (*Datasource)(nil)
	_ instancemgmt.InstanceDisposer = (*Datasource)(nil)
)

// New never fails. After an error here the SDK would keep the old instance, and
// dispose of it again with every request.
func New(_ context.Context, source backend.DataSourceInstanceSettings) (instancemgmt.Instance, error) {
	s, err := settings.Parse(source.JSONData, source.DecryptedSecureJSONData)
	s.UID, s.Name = source.UID, source.Name
	return &Datasource{settings: s, fleet: fleet.New(s), err: err}, nil
}

// Dispose implements instancemgmt.InstanceDisposer.
func (d *Datasource) Dispose() { d.fleet.Close() }

// valid makes text fit for gRPC, which fails the whole call over invalid UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
