//go:build cluster

package clustertest

import (
	"strings"
	"testing"
)

func TestAnAdapterImageServesItsBakedAgentOnLoopback(t *testing.T) {
	s := parallelSpace(t)
	s.await("the namespace's account", func() bool { return s.kubectl("get", "serviceaccounts", "--output", "name") != "" })
	s.kubectl("run", "agent", "--image", "calculator:dev", "--env", "MODEL_KEY=unused")
	s.kubectl("wait", "pod/agent", "--for", "condition=Ready", "--timeout", "2m")
	inside := func(script string) string { return s.kubectl("exec", "agent", "--", "sh", "-c", script) }
	s.await("the agent to listen on loopback", func() bool { return strings.Contains(inside("netstat -ltn"), "127.0.0.1:8080") })
	if models := inside("wget -qO- http://127.0.0.1:8080/v1/models"); !strings.Contains(models, `"tiny"`) {
		t.Errorf("the models are %s", models)
	}
	if user := inside("id -u"); user != "65532" {
		t.Errorf("it runs as user %s", user)
	}
}
