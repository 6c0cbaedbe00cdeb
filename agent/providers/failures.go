package providers

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
)

// NetworkFailure classifies a request that got no whole response. Only a
// connection that broke is worth another try.
func NetworkFailure(host string, err error) *api.RunError {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return api.Errorf(api.CodeTimeout, "%s did not answer in time", host)
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && (dial.Op == "dial" || dial.Op == "proxyconnect") {
		return api.Errorf(api.CodeNetwork, "cannot reach %s: %v", host, dial.Err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return api.Errorf(api.CodeNetwork, "the certificate of %s is not trusted", host)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return api.Errorf(api.CodeNetwork, "%s does not speak TLS; try http://", host)
	}
	failure := api.Errorf(api.CodeNetwork, "the connection to %s broke", host)
	failure.Retryable = true
	return failure
}

// trueStatus sees through a gateway that has sent 200 before its provider failed.
func trueStatus(status int, body []byte) int {
	if status != http.StatusOK || !bytes.Contains(body, []byte(`"error"`)) {
		return status
	}
	detail := gjson.GetBytes(body, "error")
	if code := int(detail.Get("code").Int()); code >= http.StatusBadRequest && code <= 599 {
		return code
	} else if detail.Get("message").Str != "" || detail.Str != "" {
		return http.StatusBadGateway
	}
	return status
}

// StatusFailure classifies an HTTP error. The body informs the code and is
// never quoted: providers echo keys and prompts there.
func StatusFailure(status int, body []byte) *api.RunError {
	failure := api.Errorf(api.CodeRequestRejected, "the provider answered HTTP %d (%s)", status, http.StatusText(status))
	failure.HTTPStatus = status
	detail := gjson.GetBytes(body, "error")
	codes := detail.Get("code").String() + " " + detail.Get("type").String() + " " + detail.Get("details.error_code").String()
	message := detail.Get("message").String()
	switch {
	case status == http.StatusPaymentRequired || strings.Contains(message, "credit balance is too low") ||
		strings.Contains(codes, "insufficient_quota") || strings.Contains(codes, "spend_limit_reached"):
		failure.Code = api.CodeRateLimited
		failure.Message += ": the account's quota is spent"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		failure.Code = api.CodeAuthentication
	case status == http.StatusTooManyRequests:
		failure.Code, failure.Retryable = api.CodeRateLimited, true
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		failure.Code, failure.Retryable = api.CodeTimeout, true
	case status >= http.StatusInternalServerError:
		failure.Code, failure.Retryable = api.CodeEndpointError, true
	case status < http.StatusBadRequest:
		failure.Code = api.CodeInvalidEndpoint
		failure.Message += "; redirects are not followed"
	case strings.Contains(codes, "context_length_exceeded") || strings.Contains(message, "prompt is too long"):
		failure.Code = api.CodeContextWindow
	case strings.Contains(codes, "content_filter"):
		failure.Code = api.CodeContentFiltered
	case status == http.StatusNotFound:
		failure.Message += "; check the model's name and the base URL"
	}
	return failure
}
