// Package foundry evaluates an agent behind Foundry's /responses.
package foundry

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/internal/remote"
)

// Target implements targets.Target.
type Target struct {
	*remote.HTTP
	endpoint *url.URL
}

// New takes the agent's URL, and the variable that holds its token, if any.
func New(address, tokenEnv string) (*Target, error) {
	base, err := remote.NewHTTP("foundry", address, tokenEnv)
	if err != nil {
		return nil, err
	}
	t := &Target{base, base.URL}
	if !strings.HasSuffix(t.endpoint.Path, "/responses") {
		t.endpoint = t.endpoint.JoinPath("responses")
	}
	return t, nil
}

// Run implements targets.Target.
func (t *Target) Run(ctx context.Context, request *targets.Request) *records.Observation {
	return remote.Observe(ctx, t.Names, request, func(run *remote.Run) (remote.Reply, error) {
		body := jsonx.Must(map[string]string{"model": request.Spec.Model, "input": request.Spec.Goal})
		status, reply, err := t.Exchange(run.Begin(), t.endpoint, body, run.Seen.Run.Name)
		switch {
		case err != nil:
			return remote.Reply{}, err
		case !jsonx.Valid(reply):
			reply = nil
		}
		if status != http.StatusOK {
			return readError(status, reply)
		}
		return readResponse(gjson.ParseBytes(reply))
	})
}

// readError tells a run that failed from a request that was refused, which share one envelope.
func readError(status int, body []byte) (remote.Reply, error) {
	detail := gjson.GetBytes(body, "error")
	code := detail.Get("code").Str
	if api.CanonicalCode(code) != code || strings.HasPrefix(detail.Get("message").Str, "agent run failed") {
		return remote.AgentFailure(cmp.Or(int(detail.Get("upstream_status").Int()), status), code), nil
	}
	return remote.Reply{}, remote.Refused(status, body)
}

func readResponse(response gjson.Result) (remote.Reply, error) {
	reply := remote.Reply{Usage: remote.Usage(response.Get("usage")), Model: response.Get("model").Str}
	switch status := response.Get("status").Str; {
	case status == "failed":
		reply.FailureCode = cmp.Or(response.Get("error.code").Str, api.CodeAgentFailed)
	case status == "incomplete" && response.Get("incomplete_details.reason").Str == "content_filter":
		reply.FailureCode = api.CodeContentFiltered
	case status == "incomplete", status == "completed" && response.Get(`output.#(status=="incomplete")`).Exists():
		reply.FailureCode = api.CodeMaxTokens
	case status != "completed" || !response.Get("output").IsArray():
		return reply, api.Errorf(api.CodeInvalidResponse, "the reply is no finished response")
	case response.Get("output.@reverse.0.type").Str == "function_call": // though it was offered none
		reply.FailureCode = api.CodeInvalidResponse
	}
	for _, part := range response.Get(`output.#(type=="message")#.content|@flatten`).Array() {
		switch part.Get("type").Str {
		case "refusal":
			reply.FailureCode = cmp.Or(reply.FailureCode, api.CodeRefusal)
		case "output_text":
			reply.Answer = new(*cmp.Or(reply.Answer, new("")) + part.Get("text").Str)
		}
	}
	return reply, nil
}
