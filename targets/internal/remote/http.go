package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

// HTTP is the part of a target that is the same for every protocol over HTTP. It
// follows no redirect, and sends no request twice: the agent may have acted on it.
type HTTP struct {
	Names *targets.Namer
	URL   *url.URL

	protocol, tokenEnv, token string
	transport                 *http.Transport
}

// NewHTTP takes the agent's URL, and the name of the variable that holds its bearer token, if any.
func NewHTTP(protocol, address, tokenEnv string) (*HTTP, error) {
	if address == "" {
		return nil, fmt.Errorf("target %s needs the agent's URL; set url or pass --url", protocol)
	}
	parsed, err := api.ParseEndpoint(address)
	if err != nil {
		return nil, fmt.Errorf("the URL of target %s %w", protocol, err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// An idle connection is dropped before a server would, because a request that
	// meets a closing one cannot be sent again.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = 0, 4096, time.Second
	return &HTTP{Names: targets.NewNamer(), URL: parsed, protocol: protocol, tokenEnv: tokenEnv, transport: transport}, nil
}

// String leaves out the query, which may hold a key.
func (h *HTTP) String() string {
	return h.protocol + " " + h.URL.Scheme + "://" + h.URL.Host + strings.TrimSuffix(h.URL.Path, "/")
}

// Supplies implements targets.Target.
func (*HTTP) Supplies() records.Needs { return Observable | records.NeedUsage | records.NeedModel }

// Admit implements targets.Target.
func (h *HTTP) Admit(request *targets.Request) api.Faults { return Admit(h.protocol, request) }

// Open reads the token.
func (h *HTTP) Open(context.Context) (err error) {
	h.token, err = Token(h.tokenEnv)
	return err
}

// Token returns the value of a variable that must hold one, or "" for no name.
func Token(name string) (string, error) {
	token := strings.TrimSpace(os.Getenv(name))
	if name != "" && (token == "" || strings.ContainsFunc(token, unicode.IsControl)) {
		return "", fmt.Errorf("tokenEnv names %s, which is not set or holds no token", name)
	}
	return token, nil
}

// Credentials implements targets.Target.
func (h *HTTP) Credentials() []string { return append(secrets.InURL(h.URL.String()), h.token) }

// Concurrency implements targets.Target.
func (*HTTP) Concurrency() int { return DefaultConcurrency }

// Close implements targets.Target.
func (h *HTTP) Close() error {
	h.transport.CloseIdleConnections()
	return nil
}

// Send makes one request: a GET without a body, and otherwise a POST.
func (h *HTTP) Send(ctx context.Context, address *url.URL, body []byte, session string) (*http.Response, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the request cannot be formed")
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if h.token != "" {
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	if session != "" {
		request.Header.Set("X-AgentKit-Session-Id", session)
	}
	response, err := h.transport.RoundTrip(request)
	switch {
	case err == nil:
		return response, nil
	case ctx.Err() != nil && !connected.Load():
		return nil, Unreached(api.Errorf(api.CodeTimeout, "%s took no connection in time", address.Host))
	}
	return nil, providers.NetworkFailure(address.Host, err)
}

// Exchange is Send with the whole reply.
func (h *HTTP) Exchange(ctx context.Context, address *url.URL, body []byte, session string) (status int, reply []byte, err error) {
	response, err := h.Send(ctx, address, body, session)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	switch reply, err = io.ReadAll(io.LimitReader(response.Body, api.MaxMessageBytes+1)); {
	case err != nil:
		return 0, nil, providers.NetworkFailure(address.Host, err)
	case len(reply) > api.MaxMessageBytes:
		return 0, nil, fmt.Errorf("the reply is over %d MiB", api.MaxMessageBytes>>20)
	}
	return response.StatusCode, reply, nil
}

// Refused is the error of a request that the agent's server turned down. Of the
// reply it keeps only a machine's code.
func Refused(status int, reply []byte) *api.RunError {
	failure := providers.StatusFailure(status, nil)
	failure.Message = fmt.Sprintf("it answered HTTP %d (%s)", status, http.StatusText(status))
	code := refusalCode.FindString(gjson.GetBytes(reply, "error.code").Str)
	if code != "" {
		failure.Message += " with " + code
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Message += "; check tokenEnv"
	case code == "" && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
		failure.Message += "; check the URL and the target's type"
	}
	return failure
}

var refusalCode = regexp.MustCompile(`^[a-z]{1,20}(_[a-z]{1,20}){1,5}$`)

// AgentFailure is the reply of an agent whose own run failed. A code that is not
// known gives way to the status, if that shows an outage of the agent's model.
func AgentFailure(status int, code string) Reply {
	outage := slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, status)
	if outage && !api.IsInfrastructure(code) {
		code = providers.StatusFailure(status, nil).Code
	}
	return Reply{FailureCode: cmp.Or(code, api.CodeAgentFailed)}
}
