package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

const (
	// EnvelopeVersion is the apiVersion of a result envelope.
	EnvelopeVersion = "kontext.dev/result/v1alpha1"
	// EnvelopePrefix starts a line of standard output that carries an envelope.
	EnvelopePrefix = "KONTEXT_RESULT:"

	// ExtensionToolOutage is in the envelope of a run that lost a tool's server.
	ExtensionToolOutage = "kontext.dev/toolOutage"

	// MediaTypeText is the media type of a plain answer.
	MediaTypeText = "text/plain"
	// MediaTypeTruncated stands in for an answer that did not fit.
	MediaTypeTruncated = "application/vnd.kontext.truncated+json"

	// MaxAnswerBytes bounds an answer where no termination message has to hold it.
	MaxAnswerBytes = 8 << 20
	// MaxMessageBytes bounds one JSON message that may carry an answer: an
	// envelope, an event or a provider's reply. It leaves room for escapes.
	MaxMessageBytes = 4 * MaxAnswerBytes
)

// Outcome is a runtime's own account of how it ended.
type Outcome string

// The outcomes of an envelope.
const (
	OutcomeSucceeded Outcome = "Succeeded"
	OutcomeFailed    Outcome = "Failed"
)

// Envelope is the result that a runtime leaves as its termination message.
type Envelope struct {
	APIVersion string                     `json:"apiVersion"`
	Outcome    Outcome                    `json:"outcome"`
	Output     *Output                    `json:"output,omitempty"`
	Usage      *Usage                     `json:"usage,omitempty"`
	Timing     *Timing                    `json:"timing,omitempty"`
	Execution  *Execution                 `json:"execution,omitempty"`
	Error      *RunError                  `json:"error,omitempty"`
	Artifacts  []Artifact                 `json:"artifacts,omitempty"`
	Extensions map[string]json.RawMessage `json:"extensions,omitempty"`
	Truncation *Truncation                `json:"truncation,omitempty"`
}

// Output is an agent's answer: any JSON value, with its media type.
//
// +kubebuilder:object:generate=true
type Output struct {
	MediaType string `json:"mediaType"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +nullable
	Value json.RawMessage `json:"value"`
}

// Usage is what a provider measured. Nil means not measured, which is not zero.
type Usage struct {
	InputTokens     *int64   `json:"inputTokens,omitempty"`
	OutputTokens    *int64   `json:"outputTokens,omitempty"`
	TotalTokens     *int64   `json:"totalTokens,omitempty"`
	ReasoningTokens *int64   `json:"reasoningTokens,omitempty"`
	Dollars         *float64 `json:"dollars,omitempty"`
}

// Plausible leaves out a total that is less than one of its parts, which some
// servers send in place of none.
func (u Usage) Plausible() Usage {
	for _, part := range [...]*int64{u.InputTokens, u.OutputTokens} {
		if part != nil && u.TotalTokens != nil && *u.TotalTokens >= 0 && *u.TotalTokens < *part {
			u.TotalTokens = nil
		}
	}
	return u
}

// Timing is the runtime's own clock.
type Timing struct {
	StartedAt             time.Time `json:"startedAt,omitzero"`
	CompletedAt           time.Time `json:"completedAt,omitzero"`
	DurationMillis        *int64    `json:"durationMillis,omitempty"`
	ProviderLatencyMillis *int64    `json:"providerLatencyMillis,omitempty"`
}

// Execution says what the runtime did.
type Execution struct {
	Provider  string `json:"provider,omitempty"`
	Model     string `json:"model,omitempty"`
	RequestID string `json:"requestId,omitempty"`
	Turns     *int   `json:"turns,omitempty"`
	ToolCalls *int   `json:"toolCalls,omitempty"`
}

// Artifact points to something that a run stored elsewhere.
type Artifact struct {
	Name      string `json:"name"`
	URI       string `json:"uri"`
	MediaType string `json:"mediaType,omitempty"`
	Digest    string `json:"digest,omitempty"`
}

// Truncation says what a writer dropped to make the envelope fit.
type Truncation struct {
	OriginalBytes       int  `json:"originalBytes"`
	OutputTruncated     bool `json:"outputTruncated,omitempty"`
	ArtifactsTruncated  bool `json:"artifactsTruncated,omitempty"`
	ExtensionsTruncated bool `json:"extensionsTruncated,omitempty"`
}

// TextOutput returns text as a plain answer, or the stand-in if it is over
// MaxAnswerBytes.
func TextOutput(text string) *Output {
	if len(text) > MaxAnswerBytes {
		return TruncatedOutput()
	}
	return &Output{MediaType: MediaTypeText, Value: jsonx.Must(text)}
}

// TruncatedOutput returns the stand-in for an answer that did not fit.
func TruncatedOutput() *Output {
	return &Output{MediaType: MediaTypeTruncated, Value: json.RawMessage(`{"truncated":true}`)}
}

// IsText reports whether the answer is a string of a text media type.
func (o *Output) IsText() bool {
	return strings.HasPrefix(strings.ToLower(o.MediaType), "text/") && bytes.HasPrefix(o.Value, []byte(`"`))
}

// IsTruncated reports whether o is the stand-in for an answer that did not fit.
func (o *Output) IsTruncated() bool { return o != nil && o.MediaType == MediaTypeTruncated }

// Result returns the answer as text: the string itself for a text media type,
// otherwise compact JSON.
func (o *Output) Result() string {
	var text string
	if o.IsText() && jsonx.Decode(o.Value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	if json.Compact(&compact, o.Value) != nil {
		return string(o.Value)
	}
	return compact.String()
}

// FailedEnvelope returns the envelope of a run that ended on err.
func FailedEnvelope(err *RunError) *Envelope {
	return &Envelope{APIVersion: EnvelopeVersion, Outcome: OutcomeFailed, Error: err}
}

// ParseEnvelope reads and checks an envelope. Its errors quote nothing of data.
func ParseEnvelope(data []byte) (*Envelope, error) {
	var envelope Envelope
	if jsonx.Decode(data, &envelope) != nil {
		return nil, errors.New("it is not JSON of the envelope's shape")
	}
	if err := envelope.validate(); err != nil {
		return nil, err
	}
	return &envelope, nil
}

func (e *Envelope) validate() error {
	switch {
	case e.APIVersion != EnvelopeVersion:
		return errors.New("its apiVersion is not " + EnvelopeVersion)
	case e.Outcome != OutcomeSucceeded && e.Outcome != OutcomeFailed:
		return errors.New("its outcome is neither Succeeded nor Failed")
	case e.Outcome == OutcomeFailed && (e.Error == nil || e.Error.Message == ""):
		return errors.New("it is Failed and has no error message")
	case e.Outcome == OutcomeSucceeded && e.Error != nil:
		return errors.New("it is Succeeded and has an error")
	case e.Output != nil && (e.Output.MediaType == "" || e.Output.Value == nil):
		return errors.New("its output lacks a mediaType or a value")
	case e.Usage != nil && !e.Usage.Valid():
		return errors.New("its usage is negative")
	case e.Execution != nil && (negative(e.Execution.Turns) || negative(e.Execution.ToolCalls)):
		return errors.New("its execution counts are negative")
	}
	return nil
}

// Valid reports whether no measurement is negative.
func (u *Usage) Valid() bool {
	return !negative(u.InputTokens) && !negative(u.OutputTokens) && !negative(u.TotalTokens) &&
		!negative(u.ReasoningTokens) && !negative(u.Dollars)
}

func negative[N int | int64 | float64](n *N) bool { return n != nil && *n < 0 }
