package local

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

func TestRBACOfTheFixtures(t *testing.T) {
	const rule, subject = `{apiGroups: [""], resources: [pods], verbs: [list]}`, "{kind: ServiceAccount, name: agent}"
	for _, c := range []struct {
		rule, subject, namespace string
		status                   int
	}{
		{rule, subject, "evals", http.StatusOK},
		{`{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`, subject, "evals", http.StatusOK},
		{rule, `{kind: Group, name: "system:serviceaccounts:evals"}`, "evals", http.StatusOK},
		{rule, `{kind: User, name: "system:serviceaccount:evals:agent"}`, "evals", http.StatusOK},
		{rule, subject, "other", http.StatusForbidden},
		{rule, "{kind: ServiceAccount, name: agent, namespace: other}", "evals", http.StatusForbidden},
		{rule, "{kind: User, name: agent}", "evals", http.StatusForbidden},
		{`{apiGroups: [""], resources: [pods], verbs: [get]}`, subject, "evals", http.StatusForbidden},
		{`{apiGroups: [apps], resources: [pods], verbs: [list]}`, subject, "evals", http.StatusForbidden},
		{`{apiGroups: [""], resources: [pods], verbs: [list], resourceNames: [a]}`, subject, "evals", http.StatusForbidden},
	} {
		head := "apiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: r, namespace: " + c.namespace + "}\n"
		path := filepath.Join(t.TempDir(), "rbac.yaml")
		text := head + "kind: Role\nrules: [" + c.rule + "]\n---\n" + head + "kind: RoleBinding\nroleRef: {kind: Role, name: r}\nsubjects: [" + c.subject + "]"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		set, err := fixtures.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if status, _, _ := (apiServer{set, "evals", "agent"}).read(t.Context(), tools.Resource{Name: "pods"}, ""); status != c.status {
			t.Errorf("%+v: status %d", c, status)
		}
	}
}

func runScript(t *testing.T, goal string, needs records.Needs, command ...string) *records.Observation {
	t.Helper()
	target := New(Config{Workdir: t.TempDir()})
	defer target.Close()
	return target.Run(t.Context(), &targets.Request{
		Needs: needs, Timeout: time.Minute, Spec: &api.AgentRunSpec{Goal: goal, Model: "m", Runtime: api.Runtime{Command: command}},
	})
}

func TestOutputThatNobodyNeedsIsNotRead(t *testing.T) {
	seen := runScript(t, "g", records.NeedExitCode, "sh", "-c", "test /dev/stdout -ef /dev/null && test /dev/stderr -ef /dev/null")
	if *seen.ExitCode != 0 || seen.Events != nil || seen.Log.Text != "" {
		t.Errorf("%+v", seen)
	}
}

func TestAGoalTooLongForTheEnvironment(t *testing.T) {
	goal := strings.Repeat("x", 1<<20)
	if seen := runScript(t, goal, records.NeedResult, "cat"); seen.Status.Output.Result() != goal {
		t.Error("it did not arrive whole on standard input")
	}
	if record := records.Project(runScript(t, goal, 0, "true"), 0); !record.InfrastructureError {
		t.Error("a command that never saw its goal was graded")
	}
}

func TestAVendorKeyGoesToItsVendor(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "openai")
	t.Setenv("ANTHROPIC_API_KEY", "anthropic")
	env := New(Config{}).environment(&targets.Request{Spec: &api.AgentRunSpec{}}, "run")
	if env["ANTHROPIC_API_KEY"] != "anthropic" || env["OPENAI_API_KEY"] != "" {
		t.Error(env)
	}
}

func TestTheMachinesKeyGoesOnlyToItsVendorAndNeverInPlaceOfASecret(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "own")
	elsewhere := []api.EnvVar{{Name: api.EnvProviderBaseURL, Value: new("http://127.0.0.1:1/v1")}}
	for name, c := range map[string]struct {
		spec api.AgentRunSpec
		want string
	}{
		"the vendor":       {api.AgentRunSpec{Provider: api.ProviderOpenAI}, "own"},
		"another endpoint": {api.AgentRunSpec{Provider: api.ProviderOpenAI, Env: elsewhere}, ""},
		"a missing Secret": {api.AgentRunSpec{Provider: api.ProviderOpenAI, SecretRef: &api.Reference{Name: "absent"}}, ""},
	} {
		env := New(Config{Fixtures: &fixtures.Set{}}).environment(&targets.Request{Spec: &c.spec}, "run")
		if got := env["OPENAI_API_KEY"]; got != c.want {
			t.Errorf("%s gets %q, want %q", name, got, c.want)
		}
	}
}
