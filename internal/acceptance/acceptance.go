// Package acceptance shows, with one small and bounded run, that the built-in
// runtime works against a real provider.
package acceptance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// Check describes one acceptance.
type Check struct {
	Provider, Model, Scenario string
	// Endpoint is an exact URL, or empty for the vendor's own.
	Endpoint string
	// KeyVariable holds the key. For the vendor's own endpoint it may be left out.
	KeyVariable      string
	Image, Namespace string
	NewTarget        func(*fixtures.Set) targets.Target

	RecordPath string
	// DiagnosticsPath, if set, gets the cause of a failure and the masked log.
	DiagnosticsPath string
}

// Init writes the failed record that stands until an acceptance replaces it.
func (c *Check) Init() error { return write(c.RecordPath, c.newRecord(stageNotStarted)) }

// Run makes the run, and returns why it failed or "". An error means that no run
// was made. The record is replaced at each stage, so it is never out of date.
func (c *Check) Run(ctx context.Context) (failure string, err error) {
	if filepath.Clean(c.DiagnosticsPath) == filepath.Clean(c.RecordPath) {
		return "", errors.New("the diagnostics must be kept apart from the record")
	}
	if err := write(c.RecordPath, c.newRecord(stageConfiguration)); err != nil {
		return "", err
	}
	defer func() {
		if err != nil && failure == "" && c.DiagnosticsPath != "" {
			err = errors.Join(err, write(c.DiagnosticsPath, map[string]string{"failure": err.Error()}))
		}
	}()
	planned, err := c.plan()
	if err != nil {
		return "", err
	}
	redactor, err := records.NewRedactor(nil, []string{planned.key})
	if err := cmp.Or(err, write(c.RecordPath, c.newRecord(stageSetup))); err != nil {
		return "", err
	}
	target := c.NewTarget(planned.fixtures)
	if faults := target.Admit(planned.request); len(faults) > 0 {
		return "", errors.New(faults[0].Message)
	}
	if err := target.Open(ctx); err != nil {
		return "", errors.New(redactor.Text(err.Error()))
	}

	evidence := c.newRecord(stageRun)
	if err := write(c.RecordPath, evidence); err != nil {
		return "", errors.Join(err, target.Close())
	}
	seen := cmp.Or(target.Run(ctx, planned.request), &records.Observation{})
	closeErr := target.Close()
	run := records.Project(seen, planned.request.Needs)
	evidence.measure(run)
	evidence.FailureStage, failure = planned.verdict(run, closeErr)
	evidence.Pass, failure = failure == "", redactor.Text(failure)
	err = write(c.RecordPath, evidence)
	if !evidence.Pass && c.DiagnosticsPath != "" {
		err = errors.Join(err, write(c.DiagnosticsPath, map[string]string{
			"failure": failure, "hint": redactor.Text(seen.Hint), "log": redactor.Log(seen.Log),
		}))
	}
	return failure, err
}

func (p *plan) verdict(run *records.Record, closeErr error) (stage, string) {
	switch {
	case run.InfrastructureError:
		return stageRun, run.CollectionErrors[0]
	case run.TerminalPhase != api.PhaseSucceeded:
		return stageRun, strings.TrimSpace(fmt.Sprintf("the run ended as %s %s", run.TerminalPhase, run.Reason))
	}
	if err := p.verify(run); err != nil {
		return stageVerification, err.Error()
	}
	if closeErr != nil {
		return stageCleanup, closeErr.Error()
	}
	return "", ""
}

func write[T any](path string, document T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return jsonx.WriteFile(path, document)
}
