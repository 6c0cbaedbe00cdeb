//go:build cluster

package clustertest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

const keyless = "../../evals/suites/keyless.yaml"

// space is a new namespace and a folder to work in.
type space struct {
	testing.TB
	name, folder string
}

func newSpace(t testing.TB) *space {
	s := &space{t, textx.Slug(t.Name(), 40) + "-" + strings.ToLower(rand.Text()[:5]), t.TempDir()}
	s.kubectl("create", "namespace", s.name)
	return s
}

func parallelSpace(t *testing.T) *space {
	t.Parallel()
	return newSpace(t)
}

func (s *space) kubectl(args ...string) string {
	s.Helper()
	out, err := exec.Command("kubectl", append([]string{"--namespace", s.name}, args...)...).CombinedOutput()
	if err != nil {
		s.Fatalf("kubectl %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *space) write(name, text string) string {
	path := filepath.Join(s.folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// suite writes a suite around the indented keys of its spec. It defines the
// anchors fake, for an agentRun, and ok, for graders.
func (s *space) suite(spec string) string {
	return s.write(rand.Text()+".yaml", `
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: test}
x-fake: &fake {goal: g, model: m, provider: fake, runtime: {image: "kontext-reference:dev"}}
x-ok: &ok [{type: terminalPhase, phase: Succeeded}]
spec:`+spec)
}

// cases returns the key "cases" with count runs that each take delay.
func cases(count int, delay string) string {
	text := "\n  cases:\n"
	for i := range count {
		text += fmt.Sprintf("    - {id: c%d, graders: *ok, agentRun: {<<: *fake, env: [%s]}}\n", i, slow(delay))
	}
	return text
}

func slow(delay string) string {
	return "{name: KONTEXT_FAKE_SCENARIO, value: delay}, {name: KONTEXT_FAKE_DELAY, value: " + delay + "}"
}

// invocation is a started kontext-eval.
type invocation struct {
	*space
	cmd     *exec.Cmd
	output  bytes.Buffer
	records string
}

func (s *space) command(args ...string) *invocation {
	i := &invocation{space: s, cmd: exec.Command(os.Getenv("KONTEXT_EVAL_BIN"), args...)}
	i.cmd.Stdout, i.cmd.Stderr = &i.output, &i.output
	if err := i.cmd.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = i.cmd.Process.Kill() })
	return i
}

// start runs a suite in the namespace. Later flags replace earlier ones.
func (s *space) start(suite string, flags ...string) *invocation {
	records := filepath.Join(s.folder, rand.Text())
	i := s.command(append([]string{
		"run", suite, "--target", "kubernetes", "--namespace", s.name, "--records", records, "--summary", records + ".summary",
	}, flags...)...)
	i.records = records
	return i
}

// exits waits for the program, and checks its exit code and texts in its output.
func (i *invocation) exits(code int, texts ...string) *invocation {
	i.Helper()
	_ = i.cmd.Wait()
	if got := i.cmd.ProcessState.ExitCode(); got != code {
		i.Fatalf("exit code %d, want %d\n%s", got, code, &i.output)
	}
	for _, text := range texts {
		if !strings.Contains(i.output.String(), text) {
			i.Errorf("the output lacks %q\n%s", text, &i.output)
		}
	}
	return i
}

func (i *invocation) record(id string) gjson.Result {
	data, _ := os.ReadFile(i.records)
	return gjson.GetBytes(data, fmt.Sprintf("..#(caseId==%q)", id))
}

// has checks pairs of a path and a value in a case's record.
func (i *invocation) has(id string, pairs ...string) {
	i.Helper()
	for at := 0; at < len(pairs); at += 2 {
		if got := i.record(id).Get(pairs[at]).String(); got != pairs[at+1] {
			i.Errorf("%s of %s is %q, want %q\n%.2000s", pairs[at], id, got, pairs[at+1], i.record(id))
		}
	}
}

func (s *space) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting for " + what)
		}
	}
}

func (s *space) awaitRunning(count int) {
	s.Helper()
	s.await("runs to start", func() bool {
		return strings.Count(s.kubectl("get", "agentruns", "--output", "jsonpath={..status.phase}"), "Running") >= count
	})
}

func (s *space) remains() string {
	return s.kubectl("get", "agentruns,configmaps,secrets,serviceaccounts,roles,rolebindings",
		"--selector", "app.kubernetes.io/managed-by=kontext-eval", "--output", "name")
}

func (s *space) nothingRemains() {
	s.Helper()
	if left := s.remains(); left != "" {
		s.Errorf("left behind:\n%s", left)
	}
}

// kubeconfig writes one for a server, or for the cluster's own if that is empty.
func (s *space) kubeconfig(server, token string) string {
	own := gjson.Parse(s.kubectl("config", "view", "--raw", "--flatten", "--output", "json")).Get("clusters.0.cluster")
	return s.write(rand.Text(), fmt.Sprintf(`{"current-context": "test",
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
		"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority-data": %q}}],
		"users": [{"name": "test", "user": {"token": %q}}]}`,
		cmp.Or(server, own.Get("server").Str), own.Get("certificate-authority-data").Str, token))
}

// audited returns the runner's requests since a time, as "verb resource/subresource".
// Those that name another namespace are left out.
func (s *space) audited(since time.Time) (requests []string) {
	data, err := os.ReadFile(os.Getenv("KONTEXT_EVAL_AUDIT_LOG"))
	if err != nil {
		s.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range bytes.Lines(data) {
		event := gjson.ParseBytes(line)
		id, object := event.Get("auditID").Str, event.Get("objectRef")
		if event.Get("userAgent").Str == "kontext-eval" && !seen[id] && event.Get("requestReceivedTimestamp").Time().After(since) &&
			cmp.Or(object.Get("namespace").Str, s.name) == s.name {
			seen[id] = true
			requests = append(requests, event.Get("verb").Str+" "+object.Get("resource").Str+"/"+object.Get("subresource").Str)
		}
	}
	return requests
}
