//go:build cluster

package clustertest

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
)

// BenchmarkHundredCases compares a suite, from start to exit, with the cluster's
// floor: the same AgentRuns created at once, until all are terminal.
func BenchmarkHundredCases(b *testing.B) {
	const count = 100
	var floor, suite time.Duration
	var requests int
	for b.Loop() {
		s := newSpace(b)
		floor += createAtOnce(s, count)
		s.kubectl("delete", "agentruns", "--all", "--wait=false")
		s.awaitNoPods()

		began := time.Now()
		s.start(s.suite(cases(count, "0s"))).exits(0)
		suite += time.Since(began)
		s.awaitNoPods()
		requests += len(s.audited(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(floor.Seconds()/float64(b.N), "floor-s")
	b.ReportMetric(suite.Seconds()/float64(b.N), "suite-s")
	b.ReportMetric(suite.Seconds()/floor.Seconds(), "x-floor")
	b.ReportMetric(float64(requests)/float64(count*b.N), "requests/case")
}

func BenchmarkKeyless(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		s := newSpace(b)
		b.StartTimer()
		s.start(keyless).exits(0)
	}
}

// awaitNoPods also lets the node finish tearing them down.
func (s *space) awaitNoPods() {
	s.await("the Pods to go", func() bool { return s.kubectl("get", "pods", "--output", "name") == "" })
	time.Sleep(10 * time.Second)
}

func createAtOnce(s *space, count int) time.Duration {
	config := adminConfig(s)
	config.QPS = -1
	runs := dynamic.NewForConfigOrDie(config).Resource(v1alpha1.GroupVersion.WithResource("agentruns")).Namespace(s.name)
	began := time.Now()
	var creates errgroup.Group
	for i := range count {
		creates.Go(func() error {
			run := &unstructured.Unstructured{}
			err := run.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "kontext.dev/v1alpha1", "kind": "AgentRun", "metadata": {"name": "floor-%d"},
				"spec": {"goal": "g", "model": "m", "provider": "fake", "runtime": {"image": "kontext-reference:dev"}, "env": [
					{"name": "KONTEXT_FAKE_SCENARIO", "value": "delay"}, {"name": "KONTEXT_FAKE_DELAY", "value": "0s"}]}}`, i))
			if err == nil {
				_, err = runs.Create(s.Context(), run, metav1.CreateOptions{})
			}
			return err
		})
	}
	if err := creates.Wait(); err != nil {
		s.Fatal(err)
	}
	ended := map[string]bool{}
	for len(ended) < count { // the server drops a watch that falls behind
		watch, err := runs.Watch(s.Context(), metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			s.Fatal(err)
		}
		for event := range watch.ResultChan() {
			run := event.Object.(*unstructured.Unstructured)
			if phase, _, _ := unstructured.NestedString(run.Object, "status", "phase"); api.Phase(phase).Terminal() {
				if ended[run.GetName()] = true; len(ended) == count {
					break
				}
			}
		}
		watch.Stop()
	}
	return time.Since(began)
}
