package api

import (
	"cmp"
	"fmt"
)

// Codes with which the built-in runtime fails a run.
const (
	CodeMissingCredentials  = "missing_provider_credentials"
	CodeNetwork             = "provider_network_error"
	CodeTimeout             = "provider_timeout"
	CodeAuthentication      = "authentication_failed"
	CodeRateLimited         = "rate_limited"
	CodeRequestRejected     = "provider_request_rejected"
	CodeEndpointError       = "provider_endpoint_error"
	CodeInvalidResponse     = "invalid_provider_response"
	CodeInvalidEndpoint     = "invalid_provider_endpoint"
	CodeUnsupportedProvider = "unsupported_provider"
	CodeInvalidConfig       = "invalid_configuration"
	CodeMaxTokens           = "max_tokens_reached"
	CodeContentFiltered     = "content_filtered"
	CodeRefusal             = "provider_refusal"
	CodeContextWindow       = "context_window_exceeded"
	CodeTurnLimit           = "turn_limit_exceeded"
	CodeToolCallLimit       = "tool_call_limit_exceeded"
	CodeToolOutputLimit     = "tool_output_limit_exceeded"
	CodeTokenLimit          = "token_limit_exceeded"
	CodeMCPConnection       = "mcp_connection_failed"
	CodeAgentFailed         = "agent_run_failed"
	CodeCancelled           = "cancelled"
)

// Codes with which a supervisor that captures standard output fails a run.
const (
	CodeProcessExit   = "agent_process_exit"
	CodeResultMissing = "result_missing"
	CodeResultInvalid = "result_invalid"
	CodeReporter      = "reporter_internal"
	CodeChildStart    = "child_start_failed"
)

// RunError is why a run failed.
type RunError struct {
	Code      string `json:"code,omitempty"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable,omitempty"`
	// HTTPStatus is that of a provider's refusal.
	HTTPStatus int `json:"-"`
}

// Errorf returns a RunError that is not retryable.
func Errorf(code, format string, args ...any) *RunError {
	return &RunError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *RunError) Error() string { return e.Code + ": " + e.Message }

// IsInfrastructure reports whether a run that failed with code never had the
// model's answer, so that the failure says nothing about the agent.
func IsInfrastructure(code string) bool {
	switch CanonicalCode(code) {
	case CodeNetwork, CodeTimeout, CodeRateLimited, CodeAuthentication, CodeEndpointError,
		CodeMissingCredentials, CodeInvalidEndpoint, CodeUnsupportedProvider, CodeInvalidConfig, CodeMCPConnection:
		return true
	}
	return false
}

// protocolCodes has the codes of AgentKit's servers, earlier and later, and of the
// Responses API, that have one here.
var protocolCodes = map[string]string{
	"AuthenticationError": CodeAuthentication, "PermissionDeniedError": CodeAuthentication, "ModelAuthRejected": CodeAuthentication,
	"RateLimitError": CodeRateLimited, "APIConnectionError": CodeNetwork, "APITimeoutError": CodeTimeout, "DeadlineExceeded": CodeTimeout,
	"InternalServerError": CodeEndpointError, "ModelUnavailable": CodeEndpointError, "ModelUpstreamError": CodeEndpointError,
	"BadRequestError": CodeRequestRejected, "NotFoundError": CodeRequestRejected, "ConflictError": CodeRequestRejected,
	"UnprocessableEntityError": CodeRequestRejected, "APIStatusError": CodeRequestRejected,
	"MCPToolProtocolError": CodeMCPConnection, "AgentRunFailed": CodeAgentFailed, "RuntimeFailure": CodeAgentFailed,
	"rate_limit_exceeded": CodeRateLimited, "server_error": CodeEndpointError,
}

// CanonicalCode returns the built-in runtime's code for the same failure, or code itself.
func CanonicalCode(code string) string { return cmp.Or(protocolCodes[code], code) }
