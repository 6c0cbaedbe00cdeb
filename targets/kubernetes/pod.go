package kubernetes

import (
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
)

// podStatus is all that is read of a Pod: neither its spec nor its environment.
type podStatus struct {
	Metadata struct {
		DeletionTimestamp time.Time
	}
	Status struct {
		Reason     string
		Conditions []struct{ Type, Status, Reason string }

		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type containerStatus struct {
	Name  string
	State struct {
		Waiting    *struct{ Reason, Message string }
		Running    *struct{ StartedAt time.Time }
		Terminated *termination
	}
}

type termination struct {
	ExitCode              int
	Reason, Message       string
	StartedAt, FinishedAt time.Time
}

// podView is the state of a run's runtime container.
type podView struct {
	seen      bool
	startedAt time.Time // by the node's clock
	end       *termination
	endSeen   time.Time
	// lost says why the Pod was taken away before its container had ended.
	lost string
	// waiting is why the container has not started; stuck is when we stop hoping.
	waiting, advice string
	stuck           time.Time
}

// startGrace lets the kubelet try once more what may have been a passing fault.
const startGrace = 15 * time.Second

var startFailures = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError",
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError",
}

func (p *podView) see(pod *podStatus, deleted bool) {
	if p.seen = true; p.end != nil {
		return
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == "PodScheduled" && condition.Status == "False":
			p.waiting = condition.Reason
		case condition.Type == "DisruptionTarget" && condition.Status == "True":
			p.lost = condition.Reason
		}
	}
	p.seeWaiting(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses))
	for _, container := range pod.Status.ContainerStatuses {
		switch state := container.State; {
		case container.Name != v1alpha1.RuntimeContainer:
		case state.Terminated != nil:
			p.end, p.endSeen, p.startedAt = state.Terminated, time.Now(), state.Terminated.StartedAt
		case state.Running != nil:
			p.startedAt = state.Running.StartedAt
		}
	}
	switch {
	case pod.Status.Reason != "":
		p.lost = pod.Status.Reason
	case p.lost == "" && p.end == nil && (deleted || !pod.Metadata.DeletionTimestamp.IsZero()):
		p.lost = "PodDeleted"
	}
}

// seeWaiting looks at the first container that waits, which holds up the rest.
func (p *podView) seeWaiting(containers []containerStatus) {
	i := slices.IndexFunc(containers, func(container containerStatus) bool { return container.State.Waiting != nil })
	if i < 0 {
		return
	}
	p.waiting, p.advice = containers[i].State.Waiting.Reason, containers[i].State.Waiting.Message
	says := func(words string) bool { return strings.Contains(p.advice, words) }
	switch {
	case !slices.Contains(startFailures, p.waiting), says("QPS exceeded"): // the kubelet spaces out a burst of pulls
		p.stuck = time.Time{}
	case says("not found"), says("couldn't find key"), p.waiting == "InvalidImageName", p.waiting == "ErrImageNeverPull":
		p.stuck = time.Now()
	case p.stuck.IsZero():
		p.stuck = time.Now().Add(startGrace)
	}
}
