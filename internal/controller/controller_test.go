package controller

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
)

func TestThePhaseThatAPodImplies(t *testing.T) {
	at := func(second int64) metav1.Time { return metav1.Unix(1_800_000_000+second, 0) }
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(0)}}
	ended := func(second int64) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{StartedAt: at(0), FinishedAt: at(second)}}
	}
	for name, c := range map[string]struct {
		state          corev1.ContainerState
		wallclock      string
		now, deletedAt int64
		phase          api.Phase
		recheck        time.Duration
	}{
		"waiting does not count":          {corev1.ContainerState{}, "3s", 100, 0, api.PhasePending, 0},
		"no budget, no deadline":          {running, "", 1e6, 0, api.PhaseRunning, 0},
		"the start may be a second later": {running, "3s", 3, 0, api.PhaseRunning, time.Second},
		"over budget":                     {running, "3s", 4, 0, api.PhaseBudgetExceeded, 0},
		"ended in time, seen late":        {ended(2), "3s", 100, 0, api.PhaseSucceeded, 0},
		"ended late, seen late":           {ended(9), "3s", 100, 0, api.PhaseBudgetExceeded, 0},
		"exits 0 when it is deleted":      {ended(5), "", 6, 5, api.PhaseFailed, 0},
		"deleted after it ended":          {ended(2), "", 6, 5, api.PhaseSucceeded, 0},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: v1alpha1.RuntimeContainer, State: c.state}}}}
		if c.deletedAt > 0 {
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(at(c.deletedAt+graceSeconds)), new(int64(graceSeconds))
		}
		run := &v1alpha1.AgentRun{Spec: api.AgentRunSpec{Budget: &api.Budget{Wallclock: c.wallclock}}}
		if status, recheck := observe(run, pod, at(c.now).Time); status.Phase != c.phase || recheck != c.recheck {
			t.Errorf("%s: %s, again in %v", name, status.Phase, recheck)
		}
	}
}

func TestThePauseDoublesUpToItsLimit(t *testing.T) {
	for restarts, seconds := range map[int32]time.Duration{0: 5, 1: 10, 3: 40, 4: 60, 1000: 60} {
		if got := pause(v1alpha1.Backoff{}, restarts); got != seconds*time.Second {
			t.Errorf("after %d restarts: %v", restarts, got)
		}
	}
}
