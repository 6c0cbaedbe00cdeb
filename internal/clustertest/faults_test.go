//go:build cluster

package clustertest

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func adminConfig(s *space) *rest.Config {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		s.Fatal(err)
	}
	return config
}

func adminToken(s *space) string { return adminConfig(s).BearerToken }

// proxy stands between the runner and the API server.
type proxy struct {
	*httptest.Server
	kubeconfig string
}

// newProxy hands each request to fault, which may pass it on to api.
func newProxy(s *space, fault func(w http.ResponseWriter, r *http.Request, api http.Handler)) *proxy {
	config := adminConfig(s)
	address, _ := url.Parse(config.Host)
	api := httputil.NewSingleHostReverseProxy(address)
	api.Transport, _ = rest.TransportFor(config)
	api.FlushInterval, api.ErrorLog = -1, log.New(io.Discard, "", 0)
	p := &proxy{Server: httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fault(w, r, api) }))}
	s.Cleanup(func() { p.Close() })
	p.kubeconfig = s.kubeconfig(p.URL, "")
	return p
}

// outage refuses connections while during runs.
func (p *proxy) outage(s *space, during func()) {
	_ = p.Listener.Close()
	p.CloseClientConnections()
	during()
	listener, err := net.Listen("tcp", p.Listener.Addr().String())
	if err != nil {
		s.Fatal(err)
	}
	p.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: p.Config.Handler}}
	p.Start()
}

func isWatch(r *http.Request) bool { return r.URL.Query().Has("watch") }

// mixed has right and wrong answers, with checks that need the Pod and its log.
func mixed(delay string) string {
	text := "\n  cases:\n"
	for i, answer := range []string{"goal", "absent", "goal", "goal"} {
		text += fmt.Sprintf(`    - {id: c%d, timeout: 8s, agentRun: {<<: *fake, env: [%s]}, graders: [{type: podExitCode, exitCode: 0},
        {type: eventCount, event: {type: output, count: 1}}, {type: statusResult, statusResult: {contains: %s}}]}`+"\n", i, slow(delay), answer)
	}
	return text
}

func (i *invocation) givesMixedVerdicts() {
	i.Helper()
	i.exits(1, "3 passed, 1 failed, 0 errors").has("c1", "grades.#.pass", "[true,true,false]")
	if strings.Contains(i.output.String(), "ERROR") {
		i.Error(i.output.String())
	}
	i.nothingRemains()
}

func TestAnOutageLongerThanTheTimeout(t *testing.T) {
	s := parallelSpace(t)
	p := newProxy(s, func(w http.ResponseWriter, r *http.Request, api http.Handler) { api.ServeHTTP(w, r) })
	run := s.start(s.suite(mixed("2s")), "--kubeconfig", p.kubeconfig, "--concurrency", "2")
	s.awaitRunning(1)
	p.outage(s, func() { time.Sleep(10 * time.Second) })
	run.givesMixedVerdicts()
}

func TestDroppedAndExpiredWatches(t *testing.T) {
	s := parallelSpace(t)
	var watches atomic.Int32
	p := newProxy(s, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		switch {
		case !isWatch(r):
			api.ServeHTTP(w, r)
		case watches.Add(1)%2 == 0:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintln(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		default:
			ctx, cancel := context.WithTimeout(r.Context(), 700*time.Millisecond)
			defer cancel()
			api.ServeHTTP(w, r.WithContext(ctx))
		}
	})
	s.start(s.suite(mixed("2s")), "--kubeconfig", p.kubeconfig).givesMixedVerdicts()
	if watches.Load() < 5 {
		t.Errorf("only %d watches were made", watches.Load())
	}
}

func TestARunDeletedDuringAGapInTheWatch(t *testing.T) {
	s := parallelSpace(t)
	p := newProxy(s, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if isWatch(r) {
			http.Error(w, "gone", http.StatusGone)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	run := s.start(s.suite(cases(1, "1h")), "--kubeconfig", p.kubeconfig)
	s.awaitRunning(1)
	s.kubectl("delete", "agentruns", "--all")
	run.exits(3).has("c0", "reason", "RunDeleted")
}

func TestThrottling(t *testing.T) {
	s := parallelSpace(t)
	var seen sync.Map
	p := newProxy(s, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		count, _ := seen.LoadOrStore(r.Method+r.URL.Path, new(atomic.Int32))
		switch count.(*atomic.Int32).Add(1) % 3 {
		case 1:
			w.Header().Set("Retry-After", "1")
			fallthrough
		case 2:
			http.Error(w, "slow down", http.StatusTooManyRequests)
		default:
			api.ServeHTTP(w, r)
		}
	})
	s.start(s.suite(mixed("0s")), "--kubeconfig", p.kubeconfig).givesMixedVerdicts()
}

func TestCreatesWhoseRepliesAreLost(t *testing.T) {
	s := parallelSpace(t)
	var created atomic.Int32
	p := newProxy(s, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Method != http.MethodPost || !strings.Contains(r.URL.Path, s.name) {
			api.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		if api.ServeHTTP(reply, r); reply.Code == http.StatusCreated {
			created.Add(1)
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	s.write("fixtures.yaml", fixtures)
	s.start(s.suite("\n  fixtures: [fixtures.yaml]"+mixed("0s")), "--kubeconfig", p.kubeconfig).givesMixedVerdicts()
	if created.Load() != 7 {
		t.Errorf("%d objects were created, want 4 runs, 2 fixtures and the list of Secrets", created.Load())
	}
}

func TestAMissingCRDIsNamed(t *testing.T) {
	s := parallelSpace(t)
	p := newProxy(s, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		r.URL.Path = strings.Replace(r.URL.Path, "kontext.dev", "absent.dev", 1)
		api.ServeHTTP(w, r)
	})
	s.start(s.suite(cases(1, "0s")), "--kubeconfig", p.kubeconfig).exits(2, "lacks the CRD agentruns.kontext.dev")
}

func TestAControllerRestart(t *testing.T) {
	s := newSpace(t)
	scale := func(replicas string) {
		s.kubectl("--namespace", "kontext-eval-system", "scale", "deployment/kontext-controller", "--replicas", replicas)
	}
	run := s.start(s.suite(mixed("2s")), "--concurrency", "3")
	s.awaitRunning(1)
	scale("0")
	s.await("the Pods to end", func() bool {
		return strings.Count(s.kubectl("get", "pods", "--output", "jsonpath={..status.phase}"), "Succeeded") == 3
	})
	scale("1")
	run.givesMixedVerdicts()
}

func TestCtrlC(t *testing.T) {
	s := parallelSpace(t)
	s.write("fixtures.yaml", fixtures)
	run := s.start(s.suite("\n  fixtures: [fixtures.yaml]"+cases(3, "1h")), "--concurrency", "2")
	s.awaitRunning(2)
	_ = run.cmd.Process.Signal(os.Interrupt)
	run.exits(130, "3 not run")
	s.nothingRemains()
	s.await("the Pods to go", func() bool { return s.kubectl("get", "pods", "--output", "name") == "" })
}

func TestCleanRemovesTheDeadAndSparesTheLiving(t *testing.T) {
	s := parallelSpace(t)
	s.write("fixtures.yaml", fixtures)
	suite := s.suite("\n  fixtures: [fixtures.yaml]" + cases(1, "1h"))
	first, second := s.start(suite), s.start(suite)
	s.awaitRunning(2)
	_ = first.cmd.Process.Kill()
	first.exits(-1)
	s.command("clean", "--namespace", s.name).exits(0, "Removed 1 run and 0 fixtures; spared 1 run")
	s.kubectl("get", "configmap/notes", "secret/key")
	_ = second.cmd.Process.Kill()
	second.exits(-1)
	s.command("clean", "--namespace", s.name).exits(0, "Removed 1 run and 2 fixtures; spared 0 runs")
	s.nothingRemains()
}

func TestTwoInvocationsShareANamespace(t *testing.T) {
	s := parallelSpace(t)
	s.write("fixtures.yaml", fixtures)
	s.write("other.yaml", strings.Replace(fixtures, "fixture-key", "another-key", 1))
	first := s.start(s.suite("\n  fixtures: [fixtures.yaml]" + cases(1, "1h")))
	s.awaitRunning(1)
	s.start(s.suite("\n  fixtures: [other.yaml]"+cases(1, "0s"))).exits(2, "another invocation is using one that differs")

	// The second starts its last run only after the first, which made the fixtures, has left.
	second := s.start(s.suite("\n  fixtures: [fixtures.yaml]"+cases(1, "1h")+`
    - id: late
      graders: *ok
      agentRun: {<<: *fake, knowledgeConfigMapRef: {name: notes}, env: [{name: K, valueFrom: {secretKeyRef: {name: key, key: k}}}]}
`), "--concurrency", "1")
	s.awaitRunning(2)
	_ = first.cmd.Process.Signal(os.Interrupt)
	first.exits(130)
	s.kubectl("delete", s.kubectl("get", "agentruns", "--output", "name"))
	second.exits(3).has("late", "pass", "true")
	s.nothingRemains()
}
