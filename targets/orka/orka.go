// Package orka evaluates an agent behind orka.harness.v1.
package orka

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/orkawire"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/internal/remote"
)

const (
	// errandTimeout bounds a request that is no run.
	errandTimeout = 5 * time.Second
	// clockSlack keeps the agent's own deadline from firing before the runner's does.
	clockSlack = time.Minute
)

// Target implements targets.Target.
type Target struct {
	*remote.HTTP
	base  *url.URL
	model string
	// turns holds a token for each turn in progress.
	turns chan struct{}
}

// New takes the harness's URL, and the variable that holds its token.
func New(address, tokenEnv string) (*Target, error) {
	base, err := remote.NewHTTP("orka", address, tokenEnv)
	if err != nil {
		return nil, err
	}
	t := &Target{HTTP: base, base: base.URL}
	if !strings.HasSuffix(strings.TrimSuffix(t.base.Path, "/"), "/v1") {
		t.base = t.base.JoinPath("v1")
	}
	return t, nil
}

// Open asks what the harness can do. If it does not say, its turns will show why.
func (t *Target) Open(ctx context.Context) error {
	if err := t.HTTP.Open(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, errandTimeout)
	defer cancel()
	_, capabilities, _ := t.Exchange(ctx, t.base.JoinPath("capabilities"), nil, "")
	t.model = gjson.GetBytes(capabilities, "metadata.model").Str
	t.turns = make(chan struct{}, min(max(gjson.GetBytes(capabilities, "maxConcurrentTurns").Int(), 1), math.MaxInt32))
	return nil
}

// Concurrency implements targets.Target.
func (t *Target) Concurrency() int { return min(cap(t.turns), remote.DefaultConcurrency) }

// Run implements targets.Target.
func (t *Target) Run(ctx context.Context, request *targets.Request) *records.Observation {
	select {
	case t.turns <- struct{}{}:
		defer func() { <-t.turns }()
	case <-ctx.Done():
		return nil
	}
	return remote.Observe(ctx, t.Names, request, func(run *remote.Run) (remote.Reply, error) {
		id := run.Seen.Run.Name // a session of its own is a fresh conversation
		turn := orkawire.Turn{
			IDs:       orkawire.IDs{Version: orkawire.Version, RuntimeSessionID: id, TurnID: id, CorrelationID: id},
			Namespace: request.Namespace, TaskName: textx.SafeName(request.Suite), SessionName: id,
		}
		limited, err := t.start(ctx, run, turn)
		if err != nil && limited.Err() == nil {
			return remote.Reply{}, err
		}
		reply, err := t.follow(limited, id)
		if run.End(); err != nil {
			t.cancel(ctx, turn)
		}
		return reply, err
	})
}

// start waits while the harness is busy, which is the one refusal that shows that
// nothing has run. It returns the run's context.
func (t *Target) start(ctx context.Context, run *remote.Run, turn orkawire.Turn) (limited context.Context, err error) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 20*time.Millisecond, time.Second
	_, err = backoff.Retry(ctx, func() (accepted bool, _ error) {
		limited = run.Begin()
		start := orkawire.Start{Turn: turn}
		deadline, _ := limited.Deadline()
		start.Deadline, start.AuthIdentity.Subject, start.Input.Prompt = deadline.Add(clockSlack).UTC(), "kontext-eval", &run.Spec.Goal
		status, body, err := t.Exchange(limited, t.base.JoinPath("turns"), jsonx.Must(start), "")
		failure, _ := errors.AsType[*api.RunError](err)
		switch {
		case failure != nil && failure.Retryable: // the reply was lost, and the turn's events will show if it began
			return true, nil
		case err != nil:
			return false, backoff.Permanent(err)
		case status == http.StatusTooManyRequests, status == http.StatusConflict && bytes.Contains(bytes.ToLower(body), []byte("concurrent")):
			return false, api.Errorf(api.CodeRateLimited, "it stayed busy with other turns for %v", run.Timeout)
		case status/100 != 2:
			return false, backoff.Permanent(remote.Refused(status, body))
		}
		return true, nil
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(run.Timeout))
	return limited, err
}

// cancel frees the harness of a turn that nobody waits for.
func (t *Target) cancel(ctx context.Context, turn orkawire.Turn) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), errandTimeout)
	defer stop()
	_, _, _ = t.Exchange(ctx, t.base.JoinPath("turns", turn.TurnID, "cancel"), jsonx.Must(turn), "") // its deadline ends it otherwise
}
