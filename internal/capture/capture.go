// Package capture turns the standard output of a program into a result
// envelope, as a spec's runtime.result asks.
package capture

import (
	"bytes"

	"github.com/kontext-eval/kontext-eval/api"
)

// ExitStartFailed is the exit code of a run whose command could not be started.
const ExitStartFailed = 126

// Result remembers the last line that its format accepts.
type Result struct {
	Format api.ResultFormat

	line         []byte
	found, whole bool
}

// Line takes one line of standard output; whole is false for the start of a
// line that was too long.
func (r *Result) Line(line []byte, whole bool) {
	line = bytes.TrimSpace(line)
	accepted := len(line) > 0
	if r.Format == api.FormatEnvelope {
		line, accepted = bytes.CutPrefix(line, []byte(api.EnvelopePrefix))
	}
	if accepted {
		r.line, r.found, r.whole = append(r.line[:0], line...), true, whole
	}
}

// Envelope returns the result of a program that exited with exitCode.
func (r *Result) Envelope(exitCode int) *api.Envelope {
	envelope, failure := r.Reported()
	if exitCode != 0 && envelope.Error == nil {
		failure = api.Errorf(api.CodeProcessExit, "the command exited with code %d", exitCode)
	}
	if failure != nil {
		envelope.Outcome, envelope.Error = api.OutcomeFailed, failure
	}
	return envelope
}

// Reported returns what the program itself said, and why that is not enough.
func (r *Result) Reported() (*api.Envelope, *api.RunError) {
	plain := &api.Envelope{APIVersion: api.EnvelopeVersion, Outcome: api.OutcomeSucceeded}
	switch {
	case r.Format == api.FormatLastLine:
		if r.found {
			plain.Output = api.TextOutput(string(r.line))
		}
		return plain, nil
	case !r.found:
		return plain, api.Errorf(api.CodeResultMissing, "no line of standard output starts with %s", api.EnvelopePrefix)
	case !r.whole:
		plain.Output = api.TruncatedOutput()
		return plain, api.Errorf(api.CodeResultInvalid, "the envelope is over %d MiB", api.MaxMessageBytes>>20)
	}
	envelope, err := api.ParseEnvelope(r.line)
	if err != nil {
		return plain, api.Errorf(api.CodeResultInvalid, "the last %s line is no valid envelope: %v", api.EnvelopePrefix, err)
	}
	return envelope, nil
}

// StartFailure returns how a run ends when its command cannot be started.
func StartFailure(err error) api.Termination {
	failure := api.Errorf(api.CodeChildStart, "the command could not be started: %v", err)
	return api.Termination{ExitCode: ExitStartFailed, Envelope: api.FailedEnvelope(failure)}
}
