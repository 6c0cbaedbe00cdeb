package providers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/pace"
)

const (
	maxAttempts  = 4
	firstBackoff = 250 * time.Millisecond
	// maxIdleConnections is a ceiling only: the pool holds as many connections
	// as were in use at once, so it follows the concurrency by itself.
	maxIdleConnections = 4096
)

// Client carries the requests of all providers. Share one between concurrent
// runs: it reuses connections, and one run's Retry-After holds back the others.
type Client struct {
	transport *http.Transport
	gates     sync.Map // host to *gate
}

// NewClient returns a Client. It follows no redirect, so a key goes only where
// it was sent, and sets no deadline on a request.
func NewClient() *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxIdleConnections, maxIdleConnections
	return &Client{transport: transport}
}

// Transport returns the pool of connections, for requests that are not model calls.
func (c *Client) Transport() http.RoundTripper { return c.transport }

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// post sends a body to the exact endpoint, with retries, and returns the body of
// the successful reply. It turns every failure into an *api.RunError.
func (c *Client) post(ctx context.Context, endpoint *url.URL, header http.Header, body []byte) ([]byte, error) {
	shared, known := c.gates.Load(endpoint.Host)
	if !known {
		shared, _ = c.gates.LoadOrStore(endpoint.Host, &gate{})
	}
	request := http.Request{
		Method: http.MethodPost, URL: endpoint, Header: header, ContentLength: int64(len(body)),
		GetBody: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil },
	}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = firstBackoff, 2
	return backoff.Retry(ctx, func() ([]byte, error) {
		reply, failure := c.attempt(request.WithContext(ctx), shared.(*gate))
		switch {
		case failure == nil:
			delaysOf(ctx).Pending = ""
			return reply, nil
		case failure.Retryable && ctx.Err() == nil:
			delaysOf(ctx).Pending = failure.Code
			return nil, failure
		default:
			return nil, backoff.Permanent(failure)
		}
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0))
}

func (c *Client) attempt(request *http.Request, gate *gate) ([]byte, *api.RunError) {
	ctx := request.Context()
	if failure := gate.wait(ctx); failure != nil {
		return nil, failure
	}
	if waited := pace.Wait(ctx); waited > 0 {
		delays := delaysOf(ctx)
		if delays.Paused += waited; ctx.Err() != nil {
			delays.Pending = api.CodeRateLimited
		}
	}
	request.Body, _ = request.GetBody()
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, NetworkFailure(request.URL.Host, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, api.MaxMessageBytes+1))
	switch status := trueStatus(response.StatusCode, body); {
	case status/100 != 2:
		failure := StatusFailure(status, body)
		if failure.Retryable {
			gate.hold(retryAfter(response.Header), failure.Code)
		}
		return nil, failure
	case err != nil:
		return nil, NetworkFailure(request.URL.Host, err)
	case len(body) > api.MaxMessageBytes:
		return nil, api.Errorf(api.CodeEndpointError, "the provider's reply is over %d MiB", api.MaxMessageBytes>>20)
	case bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")):
		return nil, api.Errorf(api.CodeEndpointError, "the provider answered with a web page; check the base URL and any proxy")
	}
	return body, nil
}

// sleep waits for d, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
