package api

import (
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

const (
	// MaxTerminationBytes is as much of a termination message as a kubelet keeps.
	MaxTerminationBytes = 4096
	// RuntimeMaskPrefix starts what a runtime writes in place of one of its keys.
	RuntimeMaskPrefix = "[redacted:runtime:"
)

// ParsePodTermination is ParseTermination for a message that a kubelet may have
// cut without a sign. Only an envelope of that size is known to be whole.
func ParsePodTermination(exitCode int, message string) Termination {
	end := ParseTermination(exitCode, []byte(message))
	if end.Envelope == nil && len(message) >= MaxTerminationBytes {
		end.Output = TruncatedOutput()
	}
	return end
}

// Fit encodes the envelope in at most MaxTerminationBytes. It gives up the
// extensions, the artifacts and the output, in that order and only as needed.
func (e Envelope) Fit() []byte {
	encoded := jsonx.Must(e)
	cut := Truncation{OriginalBytes: len(encoded)}
	if e.Truncation != nil {
		cut = *e.Truncation
	}
	for _, shrink := range []func(){
		func() { cut.ExtensionsTruncated, e.Extensions = cut.ExtensionsTruncated || e.Extensions != nil, nil },
		func() { cut.ArtifactsTruncated, e.Artifacts = cut.ArtifactsTruncated || e.Artifacts != nil, nil },
		func() {
			if e.Output != nil {
				cut.OutputTruncated, e.Output = true, TruncatedOutput()
			}
		},
		func() {
			if e.Error != nil {
				e.Error = &RunError{Code: textx.Clip(e.Error.Code, 128), Message: textx.Clip(e.Error.Message, 256), Retryable: e.Error.Retryable}
			}
		},
		func() { e.Execution = nil },
	} {
		if len(encoded) <= MaxTerminationBytes {
			break
		}
		shrink()
		e.Truncation = &cut
		encoded = jsonx.Must(e)
	}
	return encoded
}
