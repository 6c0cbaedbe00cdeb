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
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

const (
	logTimeout = 2 * time.Minute
	// firstLineLag is how soon after the container's start, which is known to the
	// second, a line is taken to be the log's first.
	firstLineLag = 2 * time.Second
)

// podLog reads a container's log. A kubelet serves only the newest part of one
// that it has rotated, and does not say so.
type podLog struct {
	*targets.Log
	started time.Time
	// fromStart is set once something shows that the log's beginning is there.
	fromStart, sawLine, sawEvent bool

	// Whole answers: in output events, unless the answer is the last line, and in
	// the envelopes that a reporter prints.
	wantsAnswer, trustsEvents bool
	answer                    *api.Output
}

// readLog streams the log into the observation, and returns the last whole
// answer that it holds.
func (r *run) readLog(ctx context.Context, latest view) (*api.Output, error) {
	client, result := r.target.client, r.Spec.Runtime.Result
	log, err := retryFor(ctx, client, logTimeout, func(ctx context.Context) (*podLog, error) {
		stream, err := client.rest.Get().AbsPath("/api/v1/namespaces", client.namespace, "pods", latest.status.PodName, "log").
			Param("container", v1alpha1.RuntimeContainer).Param("timestamps", "true").SetHeader("Accept", "*/*").Stream(ctx)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		log := &podLog{
			Log: targets.NewLog(r.Request), started: latest.pod.startedAt,
			wantsAnswer: r.Status.Output.IsTruncated(), trustsEvents: result == nil || result.Format != api.FormatLastLine,
		}
		splitter := lines.NewSplitter(api.MaxMessageBytes, log.line)
		// Twice the bound on what is searched leaves room for the timestamps.
		rest := &io.LimitedReader{R: stream, N: 2 * records.MaxLogBytes}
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
	stamp, text, _ := bytes.Cut(line, []byte(" "))
	if at, err := time.Parse(time.RFC3339Nano, string(stamp[:min(len(stamp), len(time.RFC3339Nano))])); err == nil {
		line = text
		l.fromStart = l.fromStart || !l.sawLine && at.Sub(l.started) < firstLineLag
	}
	l.sawLine = true
	l.Line(line, whole)
	if !whole || l.sawEvent && !l.wantsAnswer {
		return
	}
	var output *api.Output
	if event, _ := api.ParseEvent(line); event != nil {
		l.fromStart = l.fromStart || !l.sawEvent && event.Type == api.EventLifecycle && gjson.GetBytes(event.Data, "phase").Str == "started"
		if l.sawEvent = true; event.Type == api.EventOutput && l.trustsEvents {
			_ = json.Unmarshal(event.Data, &output) // ParseEvent has checked it
		}
	} else if text, found := bytes.CutPrefix(bytes.TrimSpace(line), []byte(api.EnvelopePrefix)); found {
		if envelope, err := api.ParseEnvelope(text); err == nil {
			output = api.Termination{Envelope: envelope}.Status().Output
		}
	}
	if output != nil && !output.IsTruncated() {
		l.answer = output
	}
}
