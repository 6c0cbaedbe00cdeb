//go:build cluster

package clustertest

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestKeylessGivesTheSameGradesAsLocally(t *testing.T) {
	s := parallelSpace(t)
	began := time.Now()
	there, here := s.start(keyless).exits(0, `Using kube context "local"`), s.start(keyless, "--target", "local").exits(0)
	data, _ := os.ReadFile(here.records)
	const same = `[terminalPhase,grades.#(type!="duration")#,statusUsage,envelope,events.counts,events.tools]`
	for _, id := range gjson.GetBytes(data, "..#.caseId").Array() {
		// What the API server answers has fields that only it can fill in.
		if id.Str != "rbac-allowed" && there.record(id.Str).Get(same).Raw != here.record(id.Str).Get(same).Raw {
			t.Errorf("on the cluster: %s\nlocally: %s", there.record(id.Str).Get(same), here.record(id.Str).Get(same))
		}
	}
	there.has("rbac-allowed", "grades.#.pass", "[true,true,true]")
	if answer := there.record("rbac-allowed").Get("statusResult").Str; !strings.Contains(answer, `"resourceVersion"`) {
		t.Errorf("this did not come from an API server: %s", answer)
	}
	for _, request := range s.audited(began) {
		if request != "create secrets/" && request != "delete secrets/" && strings.Contains(request, "secrets") {
			t.Error(request)
		}
	}
	s.nothingRemains()
}

func TestTextArrivesWhole(t *testing.T) {
	s := parallelSpace(t)
	s.start(s.suite(`
  cases:
    - id: "Goal, with any text: é"
      agentRun: {<<: *fake, goal: 'a $(X) $(KONTEXT_RUN_NAME) $$ $é $', model: m$$}
      graders:
        - {type: statusResult, statusResult: {exact: 'Fake provider completed goal: a $(X) $(KONTEXT_RUN_NAME) $$ $é $'}}
        - {type: executionModel, model: m$$}
    - id: setting
      agentRun:
        <<: *fake
        settings: {system: $(KONTEXT_MODEL) $$}
        runtime: {image: "kontext-reference:dev", command: [sh, -c, 'echo "$KONTEXT_SYSTEM_PROMPT" $(KONTEXT_MODEL) >/dev/termination-log']}
      graders: [{type: statusResult, statusResult: {exact: $(KONTEXT_MODEL) $$ m}}]
    - id: json
      agentRun:
        <<: *fake
        env: [{name: VALUE, value: '{"b":12345678901234567890123,"a":1.10}'}]
        runtime: &envelope
          image: kontext-reference:dev
          command:
            - echo
            - 'KONTEXT_RESULT: {"apiVersion":"kontext.dev/result/v1alpha1","outcome":"Succeeded","output":{"mediaType":"application/json","value":$(VALUE)}}'
          result: {source: Stdout, format: KontextEnvelope}
      graders: [{type: statusResult, statusResult: {exact: '{"b":12345678901234567890123,"a":1.10}'}}]
    - id: "null"
      agentRun: {<<: *fake, env: [{name: VALUE, value: "null"}], runtime: *envelope}
      graders: [{type: statusResult, statusResult: {exact: "null"}}]
    - id: huge
      agentRun: {<<: *fake, env: [{name: VALUE, value: "1e999"}], runtime: *envelope}
      graders: [{type: statusResult, statusResult: {exact: "1e999"}}]
`)).exits(0)
}

func TestAScriptNeedsNoProviderSecret(t *testing.T) {
	s := parallelSpace(t)
	s.start(s.suite(`
  cases:
    - id: script
      agentRun:
        provider: deterministic
        model: my-agent
        goal: France
        runtime:
          image: kontext-reference:dev
          command: [sh, -c, 'echo thinking; echo "Paris, $KONTEXT_GOAL"']
          result: {source: Stdout, format: LastLine}
      graders: [{type: statusResult, statusResult: {exact: "Paris, France"}}]
`)).exits(0)
}

func TestLongAnswers(t *testing.T) {
	s := parallelSpace(t)
	const graders = "graders: [{type: statusResult, statusResult: {contains: END}}]"
	long := `
  cases:
    - {id: runtime, ` + graders + `, agentRun: {<<: *fake, goal: ` + strings.Repeat("word ", 20_000) + `END}}
    - id: reporter
      ` + graders + `
      agentRun:
        <<: *fake
        runtime: {image: "kontext-reference:dev", command: [sh, -c, 'seq 3000 | tr -d "\n"; echo END; echo noise >&2'], result: {source: Stdout, format: LastLine}}
`
	whole := s.start(s.suite("\n  target: {longOutput: log}" + long))
	cut := s.start(s.suite(long+`
    - id: plain
      agentRun: {<<: *fake, runtime: {image: "kontext-reference:dev", command: [sh, -c, '(echo BAD; seq 3000) >/dev/termination-log']}}
      graders: [{type: statusResult, statusResult: {notContains: BAD}}]
`)).exits(3, "set spec.target.longOutput: log", "0 passed, 0 failed, 3 errors")
	cut.has("plain", "outputState", "truncated")
	whole.exits(0).has("runtime", "outputState", "whole")
}

func TestTheRuntimeMasksAKeyThatOnlyTheClusterKnows(t *testing.T) {
	s := parallelSpace(t)
	s.kubectl("create", "secret", "generic", "search", "--from-literal", "key=cluster-only-key")
	run := s.start(s.suite(`
  cases:
    - id: digs
      agentRun:
        <<: *fake
        tools: [shell]
        env:
          - {name: SEARCH_KEY, valueFrom: {secretKeyRef: {name: search, key: key}}}
          - {name: KONTEXT_FAKE_SCENARIO, value: tool}
          - {name: KONTEXT_FAKE_TOOL_NAME, value: shell}
          - {name: KONTEXT_FAKE_TOOL_ARGUMENTS, value: '{"command": "id -u; test -s /etc/ssl/certs/ca-certificates.crt && xargs -0 -n 1 </proc/1/environ | grep ^SEARCH"}'}
      graders: [{type: statusResult, statusResult: {notContains: cluster-only}}]
`), "--show-logs").exits(3, `65532\\nSEARCH_KEY=[redacted:runtime:SEARCH_KEY]`, "the runtime masked")
	if seen := run.output.String() + run.record("digs").Raw; strings.Contains(seen, "cluster-only-key") {
		t.Error(seen)
	}
}

func TestRunsThatCannotStartSayWhy(t *testing.T) {
	s := parallelSpace(t)
	run := s.start(s.suite(`
  cases:
    - {id: image, graders: &failed [{type: terminalPhase, phase: Failed}], agentRun: {<<: *fake, runtime: {image: "Not An Image"}}}
    - {id: pull, graders: *failed, agentRun: {<<: *fake, runtime: {image: "127.0.0.1:1/absent:1"}}}
    - {id: secret, graders: *failed, agentRun: {<<: *fake, provider: openai}}
    - {id: account, graders: *failed, agentRun: {<<: *fake, serviceAccountName: absent}}
    - {id: knowledge, graders: *failed, agentRun: {<<: *fake, knowledgeConfigMapRef: {name: absent}}}
    - {id: command, graders: *failed, agentRun: {<<: *fake, runtime: {image: "kontext-reference:dev", command: [absent]}}}
    - {id: refused, graders: *failed, agentRun: {<<: *fake, provider: openai, secretRef: {name: Not_A_Name}}}
    - {id: timeout, timeout: 1s, graders: *failed, agentRun: {<<: *fake, env: [`+slow("1h")+`]}}
`)).exits(3, "0 passed, 0 failed, 8 errors")
	for id, reason := range map[string]string{
		"image": "InvalidImageName", "secret": "CreateContainerConfigError", "account": "ServiceAccountNotFound",
		"knowledge": "FailedMount", "command": "StartError", "refused": "InvalidSpec", "timeout": "Timeout",
	} {
		run.has(id, "reason", reason, "infrastructureError", "true")
	}
	if reason := run.record("pull").Get("reason").Str; !strings.Contains(reason, "ImagePull") {
		t.Error(reason)
	}
	s.nothingRemains()
}

func TestWaitingToStartHasItsOwnLimit(t *testing.T) {
	s := parallelSpace(t)
	s.kubectl("create", "quota", "full", "--hard", "pods=0")
	patient := s.start(s.suite("\n  defaults: {timeout: 4s}" + cases(1, "0s")))
	s.start(s.suite("\n  target: {startTimeout: 5s}"+cases(1, "0s"))).exits(3, "did not start within 5s")
	s.kubectl("delete", "quota", "full")
	if took := patient.exits(0).record("c0").Get("durationMillis").Int(); took > 4000 {
		t.Errorf("the wait counts as %d ms of the run", took)
	}
}

func TestDeletionsFromOutsideAreErrors(t *testing.T) {
	s := parallelSpace(t)
	run := s.start(s.suite(strings.ReplaceAll(cases(2, "1h"), "*ok", "[{type: terminalPhase, phase: Failed}]")))
	s.awaitRunning(2)
	s.kubectl("delete", "agentrun", "--selector", "kontext.dev/eval-case=c0")
	s.kubectl("delete", "pod", "--wait=false", s.kubectl("get", "agentrun", "--output", "jsonpath={..status.podName}"))
	run.exits(3).has("c0", "reason", "RunDeleted")
	run.has("c1", "reason", "PodDeleted")
}

func TestTheFormWithoutACommand(t *testing.T) {
	s := parallelSpace(t)
	suite := s.suite(`
  cases:
    - {id: ok, graders: *ok, agentRun: {<<: *fake, runtime: {image: replaced}}}
    - {id: unmeasured, graders: *ok, agentRun: {<<: *fake, serviceAccountName: absent}}
`)
	s.command("--namespace", s.name, "--suite", suite, "--runtime-image", "kontext-reference:dev", "--keep-runs",
		"--kubeconfig", os.Getenv("KUBECONFIG"), "--records", s.folder+"/r", "--summary", s.folder+"/s",
		"--judge-command", `echo '{"pass":true,"score":1,"rationale":""}'`).exits(1, "1 passed, 0 failed, 1 error")
	if kept := s.kubectl("get", "agentruns", "--selector", "kontext.dev/eval-suite=test,kontext.dev/eval-case=ok", "--output", "name"); kept == "" {
		t.Error("--keep-runs kept nothing")
	}
}
