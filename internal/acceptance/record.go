package acceptance

import (
	"os"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// record is the evidence of one acceptance. It is bounded, and holds no text
// from the provider or the model.
type record struct {
	APIVersion     string          `json:"apiVersion"`
	Kind           string          `json:"kind"`
	Provider       string          `json:"provider"`
	Model          string          `json:"model"`
	Scenario       string          `json:"scenario"`
	CommitSHA      string          `json:"commitSHA"`
	RunID          string          `json:"runID"`
	RunAttempt     string          `json:"runAttempt"`
	Phase          api.Phase       `json:"phase"`
	DurationMillis int64           `json:"durationMillis"`
	MeasuredUsage  api.StatusUsage `json:"measuredUsage"`
	Turns          *int            `json:"turns"`
	ToolCalls      *int            `json:"toolCalls"`
	Pass           bool            `json:"pass"`
	FailureStage   stage           `json:"failureStage,omitempty"`
}

// stage is how far an acceptance that failed had come.
type stage string

const (
	stageNotStarted    stage = "workflow_not_started"
	stageConfiguration stage = "configuration"
	stageSetup         stage = "setup"
	stageRun           stage = "run"
	stageVerification  stage = "verification"
	stageCleanup       stage = "cleanup"
)

func (c *Check) newRecord(reached stage) *record {
	scenario := c.Scenario
	if scenario != ScenarioText {
		scenario = ScenarioTool
	}
	return &record{
		APIVersion: records.Version, Kind: "ProviderAcceptanceRecord",
		Provider: textx.Clip(c.Provider, 64), Model: textx.Clip(c.Model, 256), Scenario: scenario,
		CommitSHA:  textx.Clip(os.Getenv("GITHUB_SHA"), 64),
		RunID:      textx.Clip(os.Getenv("GITHUB_RUN_ID"), 128),
		RunAttempt: textx.Clip(os.Getenv("GITHUB_RUN_ATTEMPT"), 32),
		Phase:      "NotStarted", FailureStage: reached,
	}
}

func (r *record) measure(run *records.Record) {
	r.DurationMillis = run.DurationMillis
	if run.TerminalPhase != "" {
		r.Phase = run.TerminalPhase
	}
	if run.StatusUsage != nil {
		r.MeasuredUsage = *run.StatusUsage
	}
	if run.Envelope != nil {
		r.Turns, r.ToolCalls = run.Envelope.Execution.Turns, run.Envelope.Execution.ToolCalls
	}
}
