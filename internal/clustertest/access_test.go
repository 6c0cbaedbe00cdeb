//go:build cluster

package clustertest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/modeltest"
)

func TestAPhaseOnlySuiteTouchesNoLogOrSecret(t *testing.T) {
	s := parallelSpace(t)
	began := time.Now()
	s.start(s.suite(cases(3, "0s"))).exits(0)
	requests := s.audited(began)
	if !slices.Contains(requests, "create agentruns/") || slices.ContainsFunc(requests, func(request string) bool {
		return strings.Contains(request, "secrets") || strings.Contains(request, "/log") || request == "get agentruns/"
	}) {
		t.Error(requests)
	}
}

func TestTheRunnerNeedsOnlyWhatTheSuiteDoes(t *testing.T) {
	s := parallelSpace(t)
	s.kubectl("create", "serviceaccount", "runner")
	config := s.kubeconfig("", s.kubectl("create", "token", "runner"))
	phase := s.suite(cases(1, "0s"))
	events := s.suite("\n  cases: [{id: a, agentRun: *fake, graders: [{type: eventCount, event: {type: tool, count: 0}}]}]")
	grant := func(resource, verbs string) {
		s.kubectl("create", "role", resource, "--resource", resource, "--verb", verbs)
		s.kubectl("create", "rolebinding", resource, "--role", resource, "--serviceaccount", s.name+":runner")
	}

	s.start(phase, "--kubeconfig", config).exits(2, "needs permission to: create agentruns.kontext.dev")
	grant("agentruns", "create,get,list,watch,delete")
	s.start(phase, "--kubeconfig", config).exits(0)
	absent := s.suite("\n  cases: [{id: a, agentRun: {<<: *fake, runtime: {image: kontext-reference:dev, command: [absent]}}, graders: [{type: terminalPhase, phase: Failed}]}]")
	s.start(absent, "--kubeconfig", config).exits(3, "the run's Pod could not be read")
	grant("pods", "get,list,watch")
	s.start(phase, "--kubeconfig", config).exits(0)
	s.start(events, "--kubeconfig", config).exits(2, "needs permission to: get pods/log\n")
	s.start(phase, "--namespace", "absent").exits(2, "the cluster has no namespace absent")
	s.nothingRemains()
}

func TestTheShippedRolesAreEnough(t *testing.T) {
	s := parallelSpace(t)
	s.kubectl("apply", "--filename", "../../deploy/runner", "--filename", "../../deploy/examples/nightly.yaml")
	s.kubectl("create", "job", "tonight", "--from", "cronjob/nightly-eval")
	s.start(keyless, "--case", "rbac-*", "--kubeconfig", s.kubeconfig("", s.kubectl("create", "token", "kontext-eval"))).exits(0)
	s.kubectl("wait", "job/tonight", "--for", "condition=Complete", "--timeout", "90s")
	if log := s.kubectl("logs", "job/tonight"); !strings.Contains(log, "this Pod's service account") || !strings.Contains(log, "PASS  1 passed") {
		t.Error(log)
	}
	s.nothingRemains()
}

const fixtures = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {a.txt: ours}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {k: fixture-key}}
`

func TestFixturesOfOthersAreLeftAlone(t *testing.T) {
	s := parallelSpace(t)
	s.write("fixtures.yaml", fixtures)
	suite := s.suite("\n  fixtures: [fixtures.yaml]" + cases(1, "0s"))
	s.kubectl("create", "secret", "generic", "key", "--from-literal", "k=theirs")
	s.kubectl("create", "configmap", "notes", "--from-literal", "a.txt=theirs")
	s.start(suite).exits(2, `fixture ConfigMap "notes": the cluster already has one that differs`)

	s.kubectl("patch", "configmap", "notes", "--patch", `{"data": {"a.txt": "ours"}}`)
	before := s.kubectl("get", "configmap/notes", "secret/key", "--output", "json")
	s.start(suite).exits(0)
	if after := s.kubectl("get", "configmap/notes", "secret/key", "--output", "json"); after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	s.nothingRemains()
}

func TestInstallRefusesToReplaceOtherCRDs(t *testing.T) {
	s := newSpace(t)
	s.kubectl("label", "crd", "agentruns.kontext.dev", "app.kubernetes.io/part-of-")
	defer s.kubectl("label", "crd", "agentruns.kontext.dev", "app.kubernetes.io/part-of=kontext-eval")
	if out, err := exec.Command("../../scripts/install.sh").CombinedOutput(); err == nil || !strings.Contains(string(out), "refusing to replace") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestEvalKindRefusesOtherContextsAndKeepsItsMarker(t *testing.T) {
	s := parallelSpace(t)
	script := exec.Command("../../scripts/eval-kind.sh")
	script.Env = append(os.Environ(), "KONTEXT_EVAL_DIR="+s.folder, "KONTEXT_EVAL_NAMESPACE="+s.name,
		"KUBECONFIG="+s.kubeconfig("", adminToken(s)), "KONTEXT_EVAL_BIN=false")
	if out, err := script.CombinedOutput(); err == nil || !strings.Contains(string(out), "no kind or scratch cluster") {
		t.Errorf("%v: %s", err, out)
	}
	again := exec.Command(script.Path)
	again.Env = slices.Concat(script.Env, []string{"KONTEXT_EVAL_ANY_CONTEXT=1"})
	err := again.Run()
	if marker, _ := os.ReadFile(s.folder + "/not-run.json"); err == nil || !strings.Contains(string(marker), "eval_script_started") {
		t.Errorf("%v: %s", err, marker)
	}
	if phase := s.kubectl("get", "namespace", s.name, "--output", "jsonpath={.status.phase}"); phase != "Active" {
		t.Error("a namespace that the script did not make is " + phase)
	}
}

func TestAcceptanceOnTheCluster(t *testing.T) {
	s := newSpace(t)
	t.Setenv("MOCK_KEY", "mock-key")
	model := modeltest.ServeOn(s.kubectl("get", "node", "--output", `jsonpath={..addresses[?(@.type=="InternalIP")].address}`), modeltest.Obedient)
	defer model.Close()
	s.command("acceptance", "--target", "kubernetes", "--namespace", s.name, "--record", s.folder+"/record",
		"--provider", "anthropic", "--model", "m", "--endpoint", model.URL+"/v1/messages", "--api-key-env", "MOCK_KEY").exits(0)
	if requests := model.Requests(); len(requests) != 2 || requests[0].Header.Get("X-Api-Key") != "mock-key" {
		t.Error(requests)
	}
	s.nothingRemains()
}

func TestAFixtureThatWasEditedIsSomeoneElses(t *testing.T) {
	s := parallelSpace(t)
	s.write("fixtures.yaml", fixtures)
	s.kubectl("create", "configmap", "notes", "--from-literal", "a.txt=theirs")
	s.kubectl("label", "configmap", "notes", "kontext.dev/eval-fixture=true")
	s.kubectl("annotate", "configmap", "notes", fmt.Sprintf("kontext.dev/eval-digest=%x", sha256.Sum256([]byte(`map["a.txt":"ours"]`))))
	s.start(s.suite("\n  fixtures: [fixtures.yaml]"+cases(1, "0s"))).exits(2, "already has one that differs")
	s.kubectl("get", "configmap", "notes")
}

func TestAPodThatAdmissionRefusesIsReportedAtOnce(t *testing.T) {
	s := parallelSpace(t)
	s.kubectl("label", "namespace", s.name, "pod-security.kubernetes.io/enforce=restricted")
	s.start(s.suite(cases(1, "0s"))).exits(3, "InvalidSpec", "violates PodSecurity")
}
