package plugin

import (
	"context"
	"errors"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/experimental/concurrent"

	"queuescope/pkg/query"
)

// sideBySide is the most that the SDK's helper allows.
const sideBySide = 10

// QueryData implements backend.QueryDataHandler.
func (d *Datasource) QueryData(ctx context.Context, request *backend.QueryDataRequest) (*backend.QueryDataResponse, error) {
	return concurrent.QueryData(ctx, request, d.answer, sideBySide)
}

func (d *Datasource) answer(ctx context.Context, asked concurrent.Query) backend.DataResponse {
	if d.err != nil {
		return failure(backend.StatusBadRequest, d.err)
	}
	q, err := query.Parse(asked.DataQuery.JSON)
	if err != nil {
		return failure(backend.StatusBadRequest, err)
	}
	if q.Dataset == "" {
		q.Dataset = asked.DataQuery.QueryType
	}
	q.From, q.To, q.Interval = asked.DataQuery.TimeRange.From, asked.DataQuery.TimeRange.To, asked.DataQuery.Interval

	frames, err := query.Run(ctx, q, d.fleet.Clusters(ctx, forwarded(asked.Headers)))
	if _, invalid := errors.AsType[query.InvalidError](err); invalid {
		return failure(backend.StatusBadRequest, err)
	}
	if err != nil {
		return failure(backend.StatusBadGateway, err)
	}
	return backend.DataResponse{Frames: frames}
}

// failure counts against the user's input or the cluster, not against the plugin.
func failure(status backend.Status, err error) backend.DataResponse {
	return backend.ErrDataResponseWithSource(status, backend.ErrorSourceDownstream, valid(err.Error()))
}
