package runner_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/local"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// stub is a target whose runs take one second by its own clock.
type stub struct {
	targets.Target
	run      func(*targets.Request)
	closeErr error
}

func (s stub) Close() error { return s.closeErr }

func (s stub) Run(_ context.Context, request *targets.Request) *records.Observation {
	s.run(request)
	return &records.Observation{CompletedAt: time.Time{}.Add(time.Second), Status: api.Status{Phase: api.PhaseSucceeded, Output: api.TextOutput("answer")}}
}

type judgeFunc func(context.Context, *records.Record) (records.Judgement, error)

func (judgeFunc) String() string { return "test" }

func (f judgeFunc) Judge(ctx context.Context, _, _ string, record *records.Record) (records.Judgement, error) {
	return f(ctx, record)
}

func configure(t *testing.T, run func(*targets.Request)) runner.Config {
	t.Helper()
	t.Chdir(t.TempDir())
	err := os.WriteFile("suite.yaml", []byte(`
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: ../Odd name}
spec:
  cases:
    - &case {id: a, agentRun: {goal: g, model: m, provider: fake}, graders: [{type: duration, maxDuration: 1s}]}
    - {<<: *case, id: b}
`), 0o600)
	suite, loadErr := suites.Load("suite.yaml", suites.Options{})
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	return runner.Config{Suite: suite, Target: stub{Target: local.New(local.Config{}), run: run}, Concurrency: 1}
}

func mustRun(ctx context.Context, t *testing.T, config runner.Config) *records.Summary {
	t.Helper()
	summary, err := runner.Run(ctx, config)
	if err != nil {
		t.Fatal(err)
	}
	return summary.Summary
}

func TestATargetIsAskedOnlyForWhatWasDeclared(t *testing.T) {
	want := records.NeedDuration
	config := configure(t, func(request *targets.Request) {
		if request.Needs != want || request.KeepLog {
			t.Errorf("the target was asked for %v", request.Needs)
		}
	})
	if summary := mustRun(t.Context(), t, config); !summary.Pass || filepath.Dir(summary.RecordPath) != runner.DefaultFolder {
		t.Errorf("%+v", summary)
	}

	want |= records.NeedAnswer
	config.Judge = judgeFunc(func(_ context.Context, record *records.Record) (records.Judgement, error) {
		return records.Judgement{Pass: *record.StatusResult == "answer" && record.DurationMillis == 1000}, nil
	})
	summary := mustRun(t.Context(), t, config)
	if stored, _ := os.ReadFile(summary.RecordPath); !summary.Pass || strings.Contains(string(stored), "answer") {
		t.Errorf("%s", stored)
	}
}

func TestEachRecordIsStoredBeforeTheNextRun(t *testing.T) {
	config := configure(t, func(request *targets.Request) {
		stored, _ := os.ReadFile("records")
		summary, _ := os.ReadFile("summary")
		if request.CaseID == "b" && !strings.Contains(string(stored), `"caseId":"a"`) || !strings.Contains(string(summary), `"pass": false`) {
			t.Errorf("during %s: records %s, summary %s", request.CaseID, stored, summary)
		}
	})
	config.RecordsPath, config.SummaryPath = "records", "summary"
	mustRun(t.Context(), t, config)
}

func TestATrialInterruptedInItsJudgeIsKeptAndDoesNotPass(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	config := configure(t, func(*targets.Request) {})
	config.Judge = judgeFunc(func(ctx context.Context, _ *records.Record) (records.Judgement, error) {
		interrupt()
		return records.Judgement{Pass: true}, ctx.Err()
	})
	if s := mustRun(ctx, t, config); !s.Interrupted || s.Total != 1 || s.Errored != 1 || s.Pass {
		t.Errorf("%+v", s)
	}
}

func TestAFailedCleanupIsReported(t *testing.T) {
	config := configure(t, nil)
	config.Target = stub{local.New(local.Config{}), func(*targets.Request) {}, errors.New("stuck")}
	if s := mustRun(t.Context(), t, config); s.Passed != 2 || s.Pass || s.Error != "clean up: stuck" {
		t.Errorf("%+v", s)
	}
}
