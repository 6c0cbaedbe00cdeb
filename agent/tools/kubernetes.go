package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/agent"
)

// Resource is a kind of Kubernetes object that the tool may read.
type Resource struct {
	// Name is the plural, as in an RBAC rule. Group is empty for the core API.
	Name, Group, Version, Kind string
}

// APIVersion returns the group and version as a manifest writes them.
func (r Resource) APIVersion() string { return strings.TrimPrefix(r.Group+"/"+r.Version, "/") }

// readable never includes Secrets, whatever RBAC allows.
var readable = map[string]Resource{
	"pods":         {Version: "v1", Kind: "Pod"},
	"configmaps":   {Version: "v1", Kind: "ConfigMap"},
	"services":     {Version: "v1", Kind: "Service"},
	"events":       {Version: "v1", Kind: "Event"},
	"deployments":  {Group: "apps", Version: "v1", Kind: "Deployment"},
	"statefulsets": {Group: "apps", Version: "v1", Kind: "StatefulSet"},
	"daemonsets":   {Group: "apps", Version: "v1", Kind: "DaemonSet"},
	"replicasets":  {Group: "apps", Version: "v1", Kind: "ReplicaSet"},
	"jobs":         {Group: "batch", Version: "v1", Kind: "Job"},
	"cronjobs":     {Group: "batch", Version: "v1", Kind: "CronJob"},
	"agents":       {Group: "kontext.dev", Version: "v1alpha1", Kind: "Agent"},
	"agentruns":    {Group: "kontext.dev", Version: "v1alpha1", Kind: "AgentRun"},
}

// Cluster answers as a Kubernetes API server would, in the run's namespace and
// for its service account. An empty name asks for a list.
type Cluster func(ctx context.Context, resource Resource, name string) (status int, body []byte, err error)

type kubernetesArguments struct {
	Operation string `json:"operation"`
	Resource  string `json:"resource"`
	Name      string `json:"name"`
}

// KubernetesRead returns the kubernetes_read tool.
func KubernetesRead(cluster Cluster) agent.Tool {
	return agent.Tool{
		Name: KubernetesName,
		Description: "Get or list Kubernetes objects in this run's namespace. Resources: " +
			strings.Join(slices.Sorted(maps.Keys(readable)), ", ") + ".",
		Schema: json.RawMessage(`{"type":"object","additionalProperties":false,"required":["operation","resource"],"properties":{` +
			`"operation":{"type":"string","enum":["get","list"]},"resource":{"type":"string"},` +
			`"name":{"type":"string","description":"The object to get."}}}`),
		Call: typed(cluster.read),
	}
}

// objectName admits nothing that could reach another path of the API.
var objectName = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9._:]{0,252}$`)

func (cluster Cluster) read(ctx context.Context, a kubernetesArguments) agent.ToolResult {
	name := strings.ToLower(strings.TrimSpace(a.Resource))
	resource, allowed := readable[name]
	resource.Name = name
	switch {
	case name == "" || a.Operation != "get" && a.Operation != "list":
		return agent.ToolErrorf(agent.CodeInvalidArguments, "give a resource, and get or list as the operation")
	case !allowed:
		return agent.ToolErrorf("kubernetes_resource_denied", "this tool does not read %q", a.Resource)
	case a.Operation == "get" && !objectName.MatchString(a.Name), a.Operation == "list" && a.Name != "":
		return agent.ToolErrorf(agent.CodeInvalidArguments, "get takes the name of an object, and list takes none")
	}
	status, body, err := cluster(ctx, resource, a.Name)
	if err != nil {
		return agent.ToolErrorf("kubernetes_unavailable", "the Kubernetes API cannot be reached")
	}
	result := Bounded(bytes.TrimSpace(body))
	switch status {
	case http.StatusOK:
	case http.StatusForbidden:
		result.ErrorCode = "kubernetes_rbac_denied"
	case http.StatusNotFound:
		result.ErrorCode = "kubernetes_not_found"
	default:
		result.ErrorCode = "kubernetes_unavailable"
	}
	return result
}
