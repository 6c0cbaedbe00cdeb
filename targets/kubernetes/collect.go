package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
	"github.com/kontext-eval/kontext-eval/records"
)

const (
	// podLag is how far the watch on Pods may trail the one on runs before we ask.
	podLag = time.Second
	// nearlyCutBytes is more than an answer inside an envelope can have.
	nearlyCutBytes = 4000
)

// collect observes a run that has reached a terminal phase. It reports false if
// ctx ended before it had all that is needed.
func (r *run) collect(ctx context.Context) bool {
	latest, podErr := r.settle(ctx)
	pod := latest.pod
	r.Status = exactStatus(latest.status)
	if !r.target.watcher.withPods && len(latest.status.Result) >= nearlyCutBytes {
		r.Status.Output = api.TruncatedOutput()
	}
	switch failed := r.Status.Phase == api.PhaseFailed; {
	case r.Status.Phase == api.PhaseBudgetExceeded:
		r.Cancelled()
	case failed && latest.status.PodName == "":
		r.fail("InvalidSpec", "the controller refused the run")
		r.Hint = latest.status.Message // of a run that never ran
	case failed && pod.lost != "":
		r.fail(pod.lost, "the run's Pod was taken away")
	case pod.end == nil && podErr != nil:
		r.failOn(podErr, "the run's Pod could not be read")
	case failed && pod.end == nil:
		r.fail("PodFailed", "the run failed, and its Pod does not show that the runtime ran")
	case pod.end == nil:
		r.Lacks(podNeeds&^records.NeedDuration, "the run's Pod is gone, and with it the exit code, the envelope and the log")
	case pod.end.Reason == "StartError" || pod.end.Reason == "ContainerCannotRun":
		r.fail(pod.end.Reason, "the command could not be started")
		r.Hint = pod.end.Message // the container runtime's words
	default:
		r.collectEnded(ctx, latest)
	}
	r.StartedAt, r.CompletedAt = latest.span(r.Envelope)
	if r.Status.Output.IsTruncated() {
		r.Lacks(records.NeedResult, "the answer was truncated to fit the 4096 bytes of a termination message; "+r.target.longOutputAdvice())
	}
	return ctx.Err() == nil || podErr == nil && !r.Needs.Any(records.NeedEvents) && !r.Status.Output.IsTruncated()
}

func (t *Target) longOutputAdvice() string {
	if t.config.LongOutput {
		return "the log does not end with an answer of the size that the envelope's truncation gives"
	}
	return "set spec.target.longOutput: log to read it from the log"
}

// settle waits for the container's end to be known too.
func (r *run) settle(ctx context.Context) (view, error) {
	deadline := time.Now().Add(podLag)
	for {
		latest := r.view()
		switch phase := latest.status.Phase; {
		case latest.pod.end != nil, latest.pod.lost != "", phase == api.PhaseBudgetExceeded,
			latest.status.PodName == "", !r.target.watcher.withPods && phase != api.PhaseFailed:
			return latest, nil
		case !r.target.watcher.withPods: // only the Pod tells a failed agent from one that never ran
			err := r.readPod(ctx)
			return r.view(), err
		case time.Now().Before(deadline) && r.wait(ctx, deadline):
		case phase == api.PhaseFailed, latest.pod.seen, r.Needs.Any(podNeeds | records.NeedAnswer):
			err := r.refreshPod(ctx)
			return r.view(), err
		default:
			return latest, nil
		}
	}
}

func (r *run) collectEnded(ctx context.Context, latest view) {
	end := api.ParsePodTermination(latest.pod.end.ExitCode, latest.pod.end.Message)
	r.Log.Kept = r.KeepLog
	r.Ended(end)
	if end.Output.IsTruncated() || end.Status().Output.IsTruncated() {
		r.Status.Output = api.TruncatedOutput()
	}
	if latest.pod.end.Reason == "OOMKilled" {
		r.Reason = latest.pod.end.Reason
	}
	wantsAnswer := r.target.config.LongOutput && r.Needs.Any(records.NeedAnswer) && r.Status.Output.IsTruncated()
	if !wantsAnswer && !r.KeepLog && !r.Needs.Any(records.NeedEvents) {
		return
	}
	answer, err := r.readLog(ctx, latest)
	switch {
	case err != nil:
		r.Hint = "read the log: " + err.Error()
		r.Lacks(records.NeedEvents, fmt.Sprintf("the run's log could not be read (%s)", machineReason(err)))
	case wantsAnswer && wasCutFrom(answer, end.Envelope):
		r.Status.Output = answer
	}
}

// exactStatus prefers status.result to the output's value, whose keys the API
// server has sorted and whose numbers it has rounded.
func exactStatus(status v1alpha1.AgentRunStatus) api.Status {
	switch output := status.Output; {
	case output == nil && status.Result != "":
		status.Output = api.TextOutput(status.Result)
	case output != nil && !output.IsText() && json.Valid([]byte(status.Result)):
		status.Output = &api.Output{MediaType: output.MediaType, Value: json.RawMessage(status.Result)}
	}
	return status.Status
}

// span returns when the container ran. Kubernetes counts whole seconds, so the
// envelope's own clock is taken where the two agree, and otherwise the longest
// time that it can have been.
func (v view) span(envelope *api.Envelope) (start, end time.Time) {
	start, end = v.created, v.created
	if at := v.status.StartTime; at != nil {
		start = at.Time
	}
	if at := v.status.CompletionTime; at != nil {
		end = at.Time
	}
	if v.pod.startedAt.Unix() > 0 {
		start = v.pod.startedAt
	}
	if v.pod.end != nil && v.pod.end.FinishedAt.Unix() > 0 {
		end = v.pod.end.FinishedAt
	} else if v.status.CompletionTime == nil {
		end = time.Now()
	}
	coarse := max(0, end.Sub(start))
	if envelope != nil && envelope.Timing != nil && envelope.Timing.DurationMillis != nil {
		// The runtime rounds down, and does not count its own start.
		own := time.Duration(*envelope.Timing.DurationMillis+1) * time.Millisecond
		if own > 0 && (own-coarse).Abs() <= time.Second {
			return start, start.Add(own)
		}
	}
	return start, start.Add(coarse + time.Second)
}
