// Package remote is what the targets for an agent behind a protocol share. Such an
// agent has its own model, tools and limits; a run only asks it something.
package remote

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

// Observable is what every protocol shows of a run.
const Observable = records.NeedPhase | records.NeedDuration | records.NeedAnswer | records.NeedOutcome | records.NeedErrorCode

// DefaultConcurrency suits agents that mostly wait for a model.
const DefaultConcurrency = 16

// Admit refuses the parts of a spec that a target would have to ignore.
func Admit(target string, request *targets.Request) (faults api.Faults) {
	spec, budget := request.Spec, cmp.Or(request.Spec.Budget, &api.Budget{})
	var env, settings bool
	for _, variable := range spec.Env {
		own := variable.Literal && strings.HasPrefix(variable.Name, "KONTEXT_")
		env, settings = env || !own, settings || own && variable.Name != api.EnvToolArguments
	}
	for _, field := range [...]struct {
		name string
		set  bool
	}{
		{"provider", spec.Provider != ""}, {"tools", len(spec.Tools) > 0}, {"env", env}, {"settings", settings},
		{"budget.tokens", budget.Tokens != nil}, {"budget.dollars", budget.Dollars != nil}, {"secretRef", spec.SecretRef != nil},
		{"knowledgeConfigMapRef", spec.KnowledgeConfigMapRef != nil}, {"serviceAccountName", spec.ServiceAccountName != ""},
		{"agentRef", spec.AgentRef != nil}, {"runtime", !reflect.ValueOf(spec.Runtime).IsZero()},
	} {
		if field.set {
			faults.Addf(field.name, "target %s would ignore %s: the agent behind it decides that, and a case gives only goal, model and budget.wallclock", target, field.name)
		}
	}
	return faults
}

// Reply is how an agent ended a run.
type Reply struct {
	// Answer is nil if the agent gave none. That of a failed run is not graded.
	Answer    *string
	Usage     api.Usage
	Model     string
	ToolCalls *int
	// FailureCode is set if the agent itself says that the run failed.
	FailureCode string
}

// Run is one run in progress.
type Run struct {
	*targets.Request
	Seen *records.Observation

	outer, limited context.Context
	cancel         context.CancelFunc
}

// Begin starts the run's clock, anew if it has been started before, and returns
// the context that ends at its budget or its timeout.
func (r *Run) Begin() context.Context {
	r.cancel()
	r.Seen.StartedAt = time.Now()
	r.limited, r.cancel = r.Limit(r.outer)
	return r.limited
}

// End stops the run's clock, unless it has been stopped.
func (r *Run) End() {
	if r.Seen.CompletedAt.IsZero() {
		r.Seen.CompletedAt = time.Now()
	}
}

// Unreached marks an error as the reason why the agent was out of reach, which
// holds even if the run's time ended meanwhile.
func Unreached(err error) error { return unreached{err} }

type unreached struct{ error }

func (u unreached) Unwrap() error { return u.error }

// Observe does a run through ask. An error from ask means that the agent could
// not be reached or understood, which says nothing about it.
func Observe(ctx context.Context, names *targets.Namer, request *targets.Request, ask func(*Run) (Reply, error)) *records.Observation {
	seen := &records.Observation{Run: records.Run{Namespace: request.Namespace, Name: names.Next(request)}, StartedAt: time.Now()}
	r := &Run{Request: request, Seen: seen, outer: ctx, limited: ctx, cancel: func() {}}
	defer func() { r.cancel() }()
	reply, err := ask(r)
	r.End()
	_, never := errors.AsType[unreached](err)
	if err != nil && r.limited.Err() != nil && (!never || ctx.Err() != nil) {
		return request.Stopped(r.limited, seen)
	}
	if err != nil {
		failure, coded := errors.AsType[*api.RunError](err)
		if !coded {
			failure = api.Errorf(api.CodeEndpointError, "%v", err)
		}
		seen.Reason = failure.Code
		seen.Failf("the target failed with %v", failure)
		return seen
	}
	end := api.Termination{Envelope: reply.envelope()}
	seen.Status = end.Status()
	seen.Ended(end)
	seen.ExitCode = nil
	return seen
}

func (r Reply) envelope() *api.Envelope {
	envelope := &api.Envelope{Outcome: api.OutcomeSucceeded, Execution: &api.Execution{Model: r.Model, ToolCalls: r.ToolCalls}}
	if r.FailureCode != "" {
		envelope.Outcome, envelope.Error = api.OutcomeFailed, api.Errorf(r.FailureCode, "the agent says that the run failed")
	} else if r.Answer != nil {
		envelope.Output = api.TextOutput(*r.Answer)
	}
	// AgentKit sends zeros for what its model did not report, and no request is free.
	if u := r.Usage; u.Valid() && slices.ContainsFunc([]*int64{u.InputTokens, u.OutputTokens, u.TotalTokens}, func(n *int64) bool { return n != nil && *n > 0 }) {
		envelope.Usage = &u
	}
	return envelope
}

// Usage reads a usage object in the form of chat completions or of responses.
func Usage(usage gjson.Result) api.Usage {
	return api.Usage{
		InputTokens:  cmp.Or(jsonx.Count(usage.Get("prompt_tokens")), jsonx.Count(usage.Get("input_tokens"))),
		OutputTokens: cmp.Or(jsonx.Count(usage.Get("completion_tokens")), jsonx.Count(usage.Get("output_tokens"))),
		TotalTokens:  jsonx.Count(usage.Get("total_tokens")),
	}.Plausible()
}
