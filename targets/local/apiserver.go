package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

const defaultAccount = "default"

// apiServer answers kubernetes_read from the fixtures: their RBAC decides, in
// the words of a real API server, and their ConfigMaps are all that exists.
type apiServer struct {
	set                *fixtures.Set
	namespace, account string
}

func (t *Target) apiServer(request *targets.Request) apiServer {
	return apiServer{t.config.Fixtures, request.Namespace, cmp.Or(request.Spec.ServiceAccountName, defaultAccount)}
}

func (s apiServer) user() string { return "system:serviceaccount:" + s.namespace + ":" + s.account }

// bindings returns the RoleBindings that apply to the account.
func (s apiServer) bindings() []*fixtures.RoleBinding {
	groups := []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + s.namespace}
	return slices.DeleteFunc(fixtures.All[*fixtures.RoleBinding](s.set, s.namespace), func(binding *fixtures.RoleBinding) bool {
		return !slices.ContainsFunc(binding.Subjects, func(subject fixtures.Subject) bool {
			switch subject.Kind {
			case "User":
				return subject.Name == s.user()
			case "Group":
				return slices.Contains(groups, subject.Name)
			default:
				return subject.Name == s.account && cmp.Or(subject.Namespace, s.namespace) == s.namespace
			}
		})
	})
}

func (s apiServer) allows(verb string, resource tools.Resource, name string) bool {
	covers := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	for _, binding := range s.bindings() {
		role, ok := s.set.Find(binding.RoleRef.Kind, s.namespace, binding.RoleRef.Name).(*fixtures.Role)
		if ok && slices.ContainsFunc(role.Rules, func(rule fixtures.Rule) bool {
			return covers(rule.Verbs, verb) && covers(rule.APIGroups, resource.Group) && covers(rule.Resources, resource.Name) &&
				(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, name))
		}) {
			return true
		}
	}
	return false
}

// read implements tools.Cluster.
func (s apiServer) read(_ context.Context, resource tools.Resource, name string) (int, []byte, error) {
	account, ok := s.set.Find(fixtures.KindServiceAccount, s.namespace, s.account).(*fixtures.ServiceAccount)
	if ok && account.Automount != nil && !*account.Automount {
		return 0, nil, errors.New("the service account has no token")
	}
	verb, subject := "list", strings.TrimSuffix(resource.Name+"."+resource.Group, ".")
	if name != "" {
		verb, subject = "get", fmt.Sprintf("%s %q", subject, name)
	}
	if !s.allows(verb, resource, name) {
		return failure(http.StatusForbidden, "Forbidden", resource, name, fmt.Sprintf(
			"%s is forbidden: User %q cannot %s resource %q in API group %q in the namespace %q",
			subject, s.user(), verb, resource.Name, resource.Group, s.namespace))
	}

	items := []fixtures.ConfigMap{}
	for _, configMap := range fixtures.All[*fixtures.ConfigMap](s.set, s.namespace) {
		if resource.Kind == fixtures.KindConfigMap && (name == "" || name == configMap.Metadata.Name) {
			items = append(items, *configMap)
			items[len(items)-1].Metadata.Namespace = s.namespace
		}
	}
	switch {
	case name == "":
		slices.SortFunc(items, func(a, b fixtures.ConfigMap) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
		return http.StatusOK, jsonx.Must(list{Kind: resource.Kind + "List", APIVersion: resource.APIVersion(), Items: items}), nil
	case len(items) == 0:
		return failure(http.StatusNotFound, "NotFound", resource, name, subject+" not found")
	}
	return http.StatusOK, jsonx.Must(items[0]), nil
}

type list struct {
	Kind       string               `json:"kind"`
	APIVersion string               `json:"apiVersion"`
	Metadata   struct{}             `json:"metadata"`
	Items      []fixtures.ConfigMap `json:"items"`
}

func failure(code int, reason string, resource tools.Resource, name, message string) (int, []byte, error) {
	type details struct {
		Name  string `json:"name,omitempty"`
		Group string `json:"group,omitempty"`
		Kind  string `json:"kind"`
	}
	return code, jsonx.Must(struct {
		Kind       string   `json:"kind"`
		APIVersion string   `json:"apiVersion"`
		Metadata   struct{} `json:"metadata"`
		Status     string   `json:"status"`
		Message    string   `json:"message"`
		Reason     string   `json:"reason"`
		Details    details  `json:"details"`
		Code       int      `json:"code"`
	}{"Status", "v1", struct{}{}, "Failure", message, reason, details{name, resource.Group, resource.Name}, code}), nil
}
