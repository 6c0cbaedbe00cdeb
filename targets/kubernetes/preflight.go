package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kontext-eval/kontext-eval/records"
)

// podNeeds are the artifacts that only a Pod has.
const podNeeds = records.NeedEnvelope | records.NeedExitCode | records.NeedEvents | records.NeedDuration

// permission is a verb on a resource, written as kubectl writes it.
type permission struct{ verb, resource string }

func (p permission) String() string { return p.verb + " " + p.resource }

const runsName = "agentruns.kontext.dev"

var (
	followRuns = []permission{{"create", runsName}, {"get", runsName}, {"list", runsName}, {"watch", runsName}}
	deleteRuns = permission{"delete", runsName}
	followPods = []permission{{"get", "pods"}, {"list", "pods"}, {"watch", "pods"}}
	readLogs   = permission{"get", "pods/log"}
)

// preflight names what the cluster lacks, and otherwise starts the watches.
// Pods are watched if that is allowed, even when no need depends on them.
func (t *Target) preflight(ctx context.Context) (*watcher, error) {
	if err := t.client.checkNamespace(ctx); err != nil {
		return nil, err
	}
	required := slices.Clone(followRuns)
	if !t.config.KeepRuns {
		required = append(required, deleteRuns)
	}
	if t.needs.Any(records.NeedEvents) || t.config.LongOutput {
		required = append(required, readLogs)
	}
	missing := t.client.denied(ctx, append(required, followPods...))
	withPods := !slices.ContainsFunc(missing, func(p permission) bool { return p.resource == "pods" })
	if !t.needs.Any(podNeeds) {
		missing = slices.DeleteFunc(missing, func(p permission) bool { return p.resource == "pods" })
	}
	if len(missing) > 0 {
		var names []string
		for _, p := range missing {
			names = append(names, p.String())
		}
		return nil, fmt.Errorf("in namespace %s this suite needs permission to: %s", t.config.Namespace, strings.Join(names, ", "))
	}

	watching, err := startWatcher(ctx, t.client, t.names.Invocation, withPods)
	if apierrors.IsNotFound(err) {
		return nil, errNoCRD
	}
	return watching, err
}

var errNoCRD = errors.New("the cluster lacks the CRD " + runsName + "; install the Kontext operator, or kontext-controller with scripts/install.sh")

// checkNamespace is also the first contact. Not everyone may look at a namespace.
func (c *client) checkNamespace(ctx context.Context) error {
	namespaces := c.dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"})
	namespace, err := retry(ctx, c, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return namespaces.Get(ctx, c.namespace, metav1.GetOptions{})
	})
	switch {
	case apierrors.IsForbidden(err):
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the cluster has no namespace %[1]s; pass --namespace, or run: kubectl create namespace %[1]s", c.namespace)
	case apierrors.IsUnauthorized(err):
		return errors.New("the cluster does not accept the kubeconfig's credentials")
	case err != nil:
		return fmt.Errorf("cannot reach the cluster: %w", err)
	case namespace.GetDeletionTimestamp() != nil:
		return fmt.Errorf("namespace %s is being deleted", c.namespace)
	}
	return nil
}

type accessReview struct {
	metav1.TypeMeta
	Spec struct {
		Attributes map[string]string `json:"resourceAttributes"`
	} `json:"spec"`
	Status struct {
		Allowed bool `json:"allowed"`
	} `json:"status,omitzero"`
}

// denied returns the permissions that the cluster says we lack. If it will not
// say, the requests themselves will show.
func (c *client) denied(ctx context.Context, wanted []permission) []permission {
	version := schema.GroupVersion{Group: "authorization.k8s.io", Version: "v1"}
	reviews := c.dynamic.Resource(version.WithResource("selfsubjectaccessreviews"))
	lacking := make([]permission, len(wanted))
	var all sync.WaitGroup
	for i, p := range wanted {
		name, subresource, _ := strings.Cut(p.resource, "/")
		resource := schema.ParseGroupResource(name)
		review := accessReview{TypeMeta: metav1.TypeMeta{APIVersion: version.String(), Kind: "SelfSubjectAccessReview"}}
		review.Spec.Attributes = map[string]string{
			"namespace": c.namespace, "verb": p.verb, "group": resource.Group, "resource": resource.Resource, "subresource": subresource,
		}
		all.Go(func() {
			if answer, err := reviews.Create(ctx, encode(review), metav1.CreateOptions{}); err == nil && !decode(answer, &review).Status.Allowed {
				lacking[i] = p
			}
		})
	}
	all.Wait()
	return slices.DeleteFunc(lacking, func(p permission) bool { return p == permission{} })
}
