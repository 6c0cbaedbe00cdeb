package kubernetes

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

const logTimeout = 2 * time.Minute

// podLog reads a container's log. A kubelet serves only the newest part of one
// that it has rotated, and does not say so.
type podLog struct {
	*targets.Log
	// fromStart is set if the first event is "started", the only proof that none is missing.
	fromStart, sawEvent bool

	// Whole answers: in output events, unless the answer is the last line, and in
	// the envelopes that a reporter prints.
	wantsAnswer, trustsEvents bool
	answer                    *api.Output
	answerInEnvelope          bool
}

// readLog streams the log into the observation, and returns the last whole
// answer that it holds.
func (r *run) readLog(ctx context.Context, latest view) (*api.Output, error) {
	client, result := r.target.client, r.Spec.Runtime.Result
	log, err := retryFor(ctx, client, logTimeout, func(ctx context.Context) (*podLog, error) {
		stream, err := client.rest.Get().AbsPath("/api/v1/namespaces", client.namespace, "pods", latest.status.PodName, "log").
			Param("container", v1alpha1.RuntimeContainer).SetHeader("Accept", "*/*").Stream(ctx)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		log := &podLog{
			Log:         targets.NewLog(r.Request),
			wantsAnswer: r.Status.Output.IsTruncated(), trustsEvents: result == nil || result.Format != api.FormatLastLine,
		}
		splitter := lines.NewSplitter(api.MaxMessageBytes, log.line)
		rest := &io.LimitedReader{R: stream, N: records.MaxLogBytes + 1}
		_, err = io.Copy(splitter, rest)
		splitter.Flush()
		log.fromStart = log.fromStart && rest.N > 0
		return log, err
	})
	if err != nil {
		return nil, err
	}
	log.Finish(r.Observation)
	if log.sawEvent && !log.fromStart {
		r.Lacks(records.NeedEvents, `the log's start may have been rotated away; a runtime shows that it is there with a first lifecycle event "started"`)
	}
	return log.answer, nil
}

func (l *podLog) line(line []byte, whole bool) {
	l.Line(line, whole)
	if !whole || l.sawEvent && !l.wantsAnswer {
		return
	}
	if event, _ := api.ParseEvent(line); event != nil {
		l.fromStart = l.fromStart || !l.sawEvent && event.Type == api.EventLifecycle && gjson.GetBytes(event.Data, "phase").Str == "started"
		if l.sawEvent = true; event.Type == api.EventOutput && l.trustsEvents {
			l.answer, l.answerInEnvelope = nil, false
			_ = json.Unmarshal(event.Data, &l.answer) // ParseEvent has checked it
		}
	} else if text, found := bytes.CutPrefix(bytes.TrimSpace(line), []byte(api.EnvelopePrefix)); found {
		// A runtime follows its output event with the envelope that it was cut from.
		if envelope, err := api.ParseEnvelope(text); err == nil && (l.answerInEnvelope || !envelope.Output.IsTruncated()) {
			l.answer, l.answerInEnvelope = api.Termination{Envelope: envelope}.Status().Output, true
		}
	}
}

// wasCutFrom reports whether an answer has the size of the one that an envelope gave up.
func wasCutFrom(answer *api.Output, envelope *api.Envelope) bool {
	if answer == nil || answer.IsTruncated() || envelope == nil || envelope.Truncation == nil {
		return false
	}
	cut, size := envelope.Truncation, len(answer.Value)
	rest := len(jsonx.Must(envelope))
	return size <= cut.OriginalBytes && size+rest > api.MaxTerminationBytes &&
		(cut.OriginalBytes-size <= api.MaxTerminationBytes || cut.ExtensionsTruncated || cut.ArtifactsTruncated)
}
