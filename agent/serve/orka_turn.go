package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/orkawire"
)

// envRuntime is the runtime of the turns that bring the same variables.
type envRuntime struct {
	env Env
	*instance
}

// runTurn builds a runtime only for variables that none has, or in place of one whose tools have gone.
func (o *orka) runTurn(ctx context.Context, request *Request) agent.Result {
	if ctx.Err() != nil {
		return agent.Result{}
	}
	runtime := envRuntime{env: request.Env}
	if i := slices.IndexFunc(o.runtimes, func(r envRuntime) bool { return maps.Equal(r.env, request.Env) }); i >= 0 {
		runtime = o.runtimes[i]
		if o.runtimes = slices.Delete(o.runtimes, i, i+1); !runtime.Alive(ctx) {
			runtime.Close()
			runtime.instance = nil
		}
	}
	if runtime.instance == nil {
		var err error
		if runtime.instance, err = o.build(ctx, request.Env); err != nil {
			return agent.Result{Err: startFailure(err)}
		}
	}
	if o.runtimes = append(o.runtimes, runtime); len(o.runtimes) > o.maxRuntimes {
		o.runtimes[0].Close()
		o.runtimes = o.runtimes[1:]
	}
	return runtime.run(ctx, request)
}

func startFailure(err error) *api.RunError {
	if failure, ok := errors.AsType[*api.RunError](err); ok {
		return failure
	}
	return api.Errorf(api.CodeInvalidConfig, "%v", err)
}

// turn keeps its frames, so that they can be read again.
type turn struct {
	ids      orkawire.IDs
	metadata map[string]string
	cancel   context.CancelFunc
	// started is the first frame. The others may be read once ended is closed.
	started []byte
	frames  [][]byte
	ended   chan struct{}
}

type frame struct {
	orkawire.IDs
	Type      string    `json:"type"`
	Seq       int       `json:"seq"`
	CreatedAt time.Time `json:"createdAt"`
	Severity  string    `json:"severity"`
	Summary   string    `json:"summary"`
	Content   struct {
		Message string    `json:"message,omitempty"`
		Usage   chatUsage `json:"usage,omitzero"`
	} `json:"content"`
	ContentText string            `json:"contentText"`
	ToolName    string            `json:"toolName"`
	ToolCallID  string            `json:"toolCallID"`
	ApprovalID  string            `json:"approvalID"`
	Completed   *completed        `json:"completed"`
	Failed      *turnFault        `json:"failed"`
	Error       *turnFault        `json:"error"`
	Metadata    map[string]string `json:"metadata"`
}

type completed struct {
	Result        string `json:"result"`
	FinalEventSeq int    `json:"finalEventSeq"`
}

type turnFault struct {
	Reason    string `json:"reason,omitempty"`
	Code      string `json:"code,omitempty"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

func newTurn(ids orkawire.IDs, metadata map[string]string, cancel context.CancelFunc) *turn {
	t := &turn{ids: ids, metadata: metadata, cancel: cancel, ended: make(chan struct{})}
	t.add(frame{Type: orkawire.TurnStarted, Summary: "turn started"})
	t.started = t.frames[0]
	return t
}

func (t *turn) add(f frame) {
	f.IDs, f.Metadata, f.Seq, f.CreatedAt, f.Severity = t.ids, t.metadata, len(t.frames)+1, time.Now().UTC(), cmp.Or(f.Severity, "info")
	t.frames = append(t.frames, fmt.Appendf(nil, "id: %d\nevent: %s\ndata: %s\n\n", f.Seq, f.Type, jsonx.Must(f)))
}

// end adds the last frames. Stopped is why the turn's context ended, if it did.
func (t *turn) end(result agent.Result, stopped error) {
	defer close(t.ended)
	fail := func(summary, code, message string) {
		t.add(frame{
			Type: orkawire.TurnFailed, Severity: "error", Summary: summary,
			Failed: &turnFault{Reason: code, Message: message}, Error: &turnFault{Code: code, Message: message},
		})
	}
	switch {
	case errors.Is(stopped, context.DeadlineExceeded):
		fail("turn deadline exceeded", "DeadlineExceeded", "the turn's deadline has passed")
	case stopped != nil:
		t.add(frame{Type: orkawire.TurnCancelled, Summary: "turn cancelled"})
	case result.Err != nil:
		f := failureOf(result.Err)
		fail("turn failed", f.code, f.message)
	default:
		if result.Answer != "" {
			output := frame{Type: orkawire.RuntimeOutput, Summary: "runtime output", ContentText: result.Answer}
			output.Content.Message, output.Content.Usage = result.Answer, chatUsageOf(result.Usage)
			t.add(output)
		}
		t.add(frame{Type: orkawire.TurnCompleted, Summary: "turn completed", Completed: &completed{result.Answer, len(t.frames) + 1}})
	}
}

// stream writes the frames after a sequence number, and returns after the last.
func (t *turn) stream(ctx context.Context, w http.ResponseWriter, after int) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no")
	if after == 0 {
		_, _ = w.Write(t.started)
	}
	_ = http.NewResponseController(w).Flush()
	select {
	case <-ctx.Done():
	case <-t.ended:
		for _, encoded := range t.frames[min(max(after, 1), len(t.frames)):] {
			_, _ = w.Write(encoded)
		}
	}
}
