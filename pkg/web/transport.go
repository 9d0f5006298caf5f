package web

import (
	"context"
	"net"
	"net/http"

	"github.com/grafana/grafana-plugin-sdk-go/backend/httpclient"
)

// endWith makes each of a transport's connections end with life, idle or not.
// Behind the SDK's middleware, an http.Client cannot close even the idle ones.
func endWith(life context.Context, transport *http.Transport) {
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if life.Err() != nil {
			return nil, net.ErrClosed
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return mortal{conn, context.AfterFunc(life, func() { _ = conn.Close() })}, nil
	}
}

type mortal struct {
	net.Conn
	forget func() bool
}

func (m mortal) Close() error {
	m.forget()
	return m.Conn.Close()
}

// limited fails the reading of a reply's body once that is past most bytes.
func limited(next http.RoundTripper, most int64) http.RoundTripper {
	return httpclient.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil {
			response.Body = httpclient.MaxBytesReader(response.Body, most)
		}
		return response, err
	})
}
