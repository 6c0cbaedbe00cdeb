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

// exchange is the HTTP client that an SDK gets for one model call. It sends the
// SDK's request to the exact endpoint, with retries, and turns every failure
// into an *api.RunError.
type exchange struct {
	client   *Client
	endpoint *url.URL
	// amend, if set, corrects the body that the SDK wrote.
	amend func(body []byte) ([]byte, error)
	// reply is the body of the successful response.
	reply []byte
}

func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err == nil && e.amend != nil {
		body, err = e.amend(body)
	}
	if err != nil {
		return nil, err
	}
	request.URL, request.Host, request.ContentLength = e.endpoint, "", int64(len(body))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }

	shared, _ := e.client.gates.LoadOrStore(e.endpoint.Host, &gate{})
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = firstBackoff, 2
	return backoff.Retry(request.Context(), func() (*http.Response, error) {
		response, failure := e.attempt(*request, shared.(*gate))
		switch {
		case failure == nil:
			delaysOf(request.Context()).Pending = ""
			return response, nil
		case failure.Retryable && request.Context().Err() == nil:
			delaysOf(request.Context()).Pending = failure.Code
			return nil, failure
		default:
			return nil, backoff.Permanent(failure)
		}
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0))
}

func (e *exchange) attempt(request http.Request, gate *gate) (*http.Response, *api.RunError) {
	if failure := gate.wait(request.Context()); failure != nil {
		return nil, failure
	}
	if waited := pace.Wait(request.Context()); waited > 0 {
		delays := delaysOf(request.Context())
		if delays.Paused += waited; request.Context().Err() != nil {
			delays.Pending = api.CodeRateLimited
		}
	}
	request.Body, _ = request.GetBody()
	response, err := e.client.transport.RoundTrip(&request)
	if err != nil {
		return nil, NetworkFailure(e.endpoint.Host, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, api.MaxMessageBytes+1))
	switch {
	case response.StatusCode/100 != 2:
		failure := StatusFailure(response.StatusCode, body)
		if failure.Retryable {
			gate.hold(retryAfter(response.Header), failure.Code)
		}
		return nil, failure
	case err != nil:
		return nil, NetworkFailure(e.endpoint.Host, err)
	case len(body) > api.MaxMessageBytes:
		return nil, api.Errorf(api.CodeInvalidResponse, "the provider's reply is over %d MiB", api.MaxMessageBytes>>20)
	}
	e.reply = body
	buffered := *response
	buffered.Body = io.NopCloser(bytes.NewReader(body))
	return &buffered, nil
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
