// Package openai evaluates an agent behind a chat completions endpoint.
package openai

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	goopenai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent/providers"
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

var versioned = regexp.MustCompile(`/v\d\w*(/|$)`)

// New takes the server's URL, with or without /v1, and the variable that holds its token, if any.
func New(address, tokenEnv string) (*Target, error) {
	base, err := remote.NewHTTP("openai", address, tokenEnv)
	if err != nil {
		return nil, err
	}
	t := &Target{base, base.URL}
	if !strings.HasSuffix(t.endpoint.Path, "/chat/completions") {
		if !versioned.MatchString(t.endpoint.Path) {
			t.endpoint = t.endpoint.JoinPath("v1")
		}
		t.endpoint = t.endpoint.JoinPath("chat", "completions")
	}
	return t, nil
}

// Run implements targets.Target.
func (t *Target) Run(ctx context.Context, request *targets.Request) *records.Observation {
	return remote.Observe(ctx, t.Names, request, func(run *remote.Run) (remote.Reply, error) {
		body := jsonx.Must(goopenai.ChatCompletionRequest{
			Model: request.Spec.Model, Messages: []goopenai.ChatCompletionMessage{{Role: goopenai.ChatMessageRoleUser, Content: request.Spec.Goal}},
		})
		status, reply, err := t.Exchange(run.Begin(), t.endpoint, body, run.Seen.Run.Name)
		switch {
		case err != nil:
			return remote.Reply{}, err
		case status != http.StatusOK:
			return readError(status, reply)
		}
		return readCompletion(reply)
	})
}

func readError(status int, body []byte) (remote.Reply, error) {
	if detail := gjson.GetBytes(body, "error"); detail.Get("type").Str == "agent_error" {
		return remote.AgentFailure(status, detail.Get("code").Str), nil
	}
	// A plain model server turns down a prompt for what is in it.
	if code := providers.StatusFailure(status, body).Code; code == api.CodeContextWindow || code == api.CodeContentFiltered {
		return remote.Reply{FailureCode: code}, nil
	}
	return remote.Reply{}, remote.Refused(status, body)
}

func readCompletion(body []byte) (remote.Reply, error) {
	response, err := providers.ParseCompletion(body)
	if err != nil {
		return remote.Reply{}, err
	}
	reply := remote.Reply{Usage: response.Usage, Model: gjson.GetBytes(body, "model").Str}
	switch failure := response.Failure(); {
	case failure != nil && failure.Code == api.CodeInvalidResponse:
		return reply, failure
	case failure != nil:
		reply.FailureCode = failure.Code
	case len(response.Message.Calls) > 0: // though it was offered none
		reply.FailureCode = api.CodeInvalidResponse
	default:
		reply.Answer = &response.Message.Text
	}
	return reply, nil
}
