package records

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// Observation is what a target saw of one run. It may hold more than the needs
// allow; only Project makes a record of it.
type Observation struct {
	Run                    Run
	StartedAt, CompletedAt time.Time
	Status                 api.Status
	ExitCode               *int
	Envelope               *api.Envelope
	Events                 *EventLog
	// Reason is the machine code on which the run ended or got stuck.
	Reason string

	// Hint is advice in the target's own words, and Log the end of the run's
	// log. Both are for the terminal only.
	Hint string
	Log  LogTail

	gaps    []gap
	failure string
}

// LogTail is the end of a log.
type LogTail struct {
	Text string
	// Kept is set if the log was asked for, and Cut when earlier text is missing.
	Kept, Cut bool
}

// gap says why some artifacts could not be collected.
type gap struct {
	needs Needs
	why   string
}

// Lacks notes that artifacts could not be collected. It is an error only for
// the checks that need them. The reason must not quote the run.
func (o *Observation) Lacks(needs Needs, why string) { o.gaps = append(o.gaps, gap{needs, why}) }

// Failf notes that the run could not be started or followed to its end, which
// makes the trial an infrastructure error. The text must not quote the run.
func (o *Observation) Failf(format string, args ...any) {
	o.failure = fmt.Sprintf(format, args...)
	o.Lacks(NeedAll, o.failure)
}

// Ended notes how the runtime terminated.
func (o *Observation) Ended(end api.Termination) {
	o.ExitCode, o.Envelope = &end.ExitCode, end.Envelope
	switch {
	case end.Malformed != nil:
		o.Lacks(NeedEnvelope, fmt.Sprintf("the termination message is no valid envelope: %v", end.Malformed))
		o.Reason = api.CodeResultInvalid
	case end.Envelope == nil:
		o.Lacks(NeedEnvelope, "the run wrote no result envelope")
	case end.Envelope.Error != nil:
		o.Reason = end.Envelope.Error.Code
	case end.Envelope.Extensions[api.ExtensionToolOutage] != nil:
		o.Reason = api.CodeMCPConnection
	}
	switch {
	case o.Hint != "":
	case end.Malformed != nil:
		o.Hint = fmt.Sprintf("the termination message is no valid envelope: %v", end.Malformed)
	case end.ExitCode != 0 && !o.Log.Kept:
		o.Hint = fmt.Sprintf("the runtime exited with code %d; --show-logs shows what it printed", end.ExitCode)
	}
}

// Cancelled notes that the run was stopped at its wallclock budget, and that
// what it would have left behind is gone.
func (o *Observation) Cancelled() {
	o.Status = api.Status{Phase: api.PhaseBudgetExceeded}
	o.Lacks(NeedExitCode|NeedEnvelope|NeedEvents,
		"the run was stopped at its wallclock budget, which leaves no exit code, envelope or whole log")
}

// machineCode keeps free text from passing for a reason.
var machineCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,63}$`)

// Project returns a record that holds the needed artifacts and nothing else.
func Project(o *Observation, needs Needs) *Record {
	record := &Record{
		APIVersion: Version, Kind: Kind, Run: o.Run, Grades: []Grade{},
		StartedAt: o.StartedAt.UTC(), CompletedAt: o.CompletedAt.UTC(),
		DurationMillis: (o.CompletedAt.Sub(o.StartedAt) + time.Millisecond - 1).Milliseconds(),
		gaps:           slices.Clip(o.gaps),
	}
	if machineCode.MatchString(o.Reason) {
		record.Reason = o.Reason
	}
	if o.failure != "" || !o.Status.Phase.Terminal() {
		record.InfrastructureError = true
		record.AddError(record.explain(NeedPhase, "the run did not end").Error())
		return record
	}
	record.TerminalPhase = o.Status.Phase
	if record.Collected = needs | NeedPhase | NeedDuration; needs.Any(NeedToolEvents) {
		record.Collected |= NeedToolDetails // which come with them
	}
	for _, gap := range o.gaps {
		record.Collected &^= gap.needs
	}
	if needs.Any(NeedAnswer) {
		record.projectAnswer(o.Status.Output)
	}
	if record.Collected.Any(NeedUsage) {
		record.StatusUsage = o.Status.Usage
	}
	if o.ExitCode == nil {
		record.Collected &^= NeedExitCode
	} else if record.Collected.Any(NeedExitCode) {
		record.PodExitCode = o.ExitCode
	}
	record.projectEnvelope(o.Envelope)
	record.projectEvents(o.Events)
	return record
}

func (r *Record) projectAnswer(output *api.Output) {
	switch {
	case output == nil:
		r.OutputState = OutputAbsent
		return
	case output.IsTruncated():
		r.OutputState = OutputTruncated
		r.lacks(NeedResult, fmt.Sprintf("the answer was truncated: it is over %d MiB, or the runtime cut it", api.MaxAnswerBytes>>20))
	case bytes.Contains(output.Value, []byte(api.RuntimeMaskPrefix)):
		r.OutputState = OutputMasked
	default:
		r.OutputState = OutputWhole
	}
	if r.Collected.Any(NeedResult) {
		r.StatusResult = new(output.Result())
		if output.MediaType == api.MediaTypeText && output.IsText() || output.MediaType == mediaTypeJSON {
			r.ResultType = output.MediaType
		}
	}
	if r.Collected.Any(NeedOutput) {
		r.StatusOutput = new(*output)
	}
}

func (r *Record) projectEnvelope(envelope *api.Envelope) {
	if envelope == nil {
		r.Collected &^= NeedEnvelope
		return
	}
	var kept Envelope
	if r.Collected.Any(NeedOutcome) {
		kept.Outcome = envelope.Outcome
	}
	if r.Collected.Any(NeedErrorCode) && envelope.Error != nil {
		kept.Error.Code = envelope.Error.Code
	}
	var execution api.Execution
	if envelope.Execution != nil {
		execution = *envelope.Execution
	}
	if r.wants(NeedModel, execution.Model != "", "the envelope has no execution.model") {
		kept.Execution.Model = execution.Model
	}
	if r.wants(NeedTurns, execution.Turns != nil, "the envelope has no execution.turns") {
		kept.Execution.Turns = execution.Turns
	}
	if r.wants(NeedToolCalls, execution.ToolCalls != nil, "the envelope has no execution.toolCalls") {
		kept.Execution.ToolCalls = execution.ToolCalls
	}
	if kept != (Envelope{}) {
		r.Envelope = &kept
	}
}

// wants reports whether an artifact is needed and present, and notes the gap if
// it is only needed.
func (r *Record) wants(need Needs, present bool, otherwise string) bool {
	if r.Collected.Any(need) && !present {
		r.lacks(need, otherwise)
	}
	return r.Collected.Any(need)
}

func (r *Record) lacks(needs Needs, why string) {
	r.Collected &^= needs
	r.gaps = append(r.gaps, gap{needs, why})
}

const mediaTypeJSON = "application/json"

// RestoreOutput gives a saved record its typed answer back, if the text shows what that was.
func (r *Record) RestoreOutput() {
	switch {
	case r.Collected.Any(NeedOutput) || !r.Collected.Any(NeedResult):
		return
	case r.StatusResult == nil:
	case r.ResultType == api.MediaTypeText:
		r.StatusOutput = api.TextOutput(*r.StatusResult)
	case r.ResultType == mediaTypeJSON && jsonx.Valid(*r.StatusResult):
		r.StatusOutput = &api.Output{MediaType: mediaTypeJSON, Value: []byte(*r.StatusResult)}
	default:
		return
	}
	r.Collected |= NeedOutput
}

// Restrict drops the answer unless needs name it. A judge may read an answer
// that no grader or assertion asked to keep.
func (r *Record) Restrict(needs Needs) {
	if !needs.Any(NeedResult) {
		r.StatusResult, r.ResultType = nil, ""
	}
	if !needs.Any(NeedOutput) {
		r.StatusOutput = nil
	}
	r.Collected &^= NeedAnswer &^ needs
	r.Redactions = slices.DeleteFunc(r.Redactions, func(redaction Redaction) bool {
		return redaction.Field.Needs().Any(NeedAnswer &^ needs)
	})
}
