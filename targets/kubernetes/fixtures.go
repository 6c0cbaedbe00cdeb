package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

const (
	labelFixture     = "kontext.dev/eval-fixture"
	annotationDigest = "kontext.dev/eval-digest"
	// annotationSecrets lists an invocation's Secrets on a ConfigMap, so that
	// Clean finds them without listing Secrets.
	annotationSecrets = "kontext.dev/eval-secrets"

	fixtureClaimTime = 30 * time.Minute
	// maxRaces bounds the tries against other invocations that come and go.
	maxRaces = 10
)

var fixtureLabels = labels.Set{labelManager: managerName, labelFixture: "true"}

var rbacVersion = schema.GroupVersion{Group: "rbac.authorization.k8s.io", Version: "v1"}

var fixtureResources = map[string]schema.GroupVersionResource{
	fixtures.KindConfigMap:      {Version: "v1", Resource: "configmaps"},
	fixtures.KindSecret:         {Version: "v1", Resource: "secrets"},
	fixtures.KindServiceAccount: {Version: "v1", Resource: "serviceaccounts"},
	fixtures.KindRole:           rbacVersion.WithResource("roles"),
	fixtures.KindRoleBinding:    rbacVersion.WithResource("rolebindings"),
}

// heldFixtures are those on which this invocation has a claim. Invocations share
// a fixture, and the last to leave deletes it. An object that no invocation
// created is used as it is, and never changed.
type heldFixtures struct {
	client     *client
	invocation string
	held       []heldFixture

	stopRenewal context.CancelFunc
	renewal     sync.WaitGroup
}

type heldFixture struct {
	kind, name string
	// created is the object as we created it, and nil if we joined others.
	created metav1.Object
}

func (h *heldFixtures) holdAll(ctx context.Context, objects []fixtures.Object) error {
	// A step that was abandoned could leave an object that nothing remembers.
	whole := context.WithoutCancel(ctx)
	if index := h.secretIndex(objects); index != nil {
		if err := h.hold(whole, index); err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("create ConfigMap %q: %w", index.Head().Metadata.Name, err)
		}
	}
	// Roles come before the bindings that may be made only to a role that exists.
	slices.SortStableFunc(objects, func(a, b fixtures.Object) int { return strings.Compare(a.Head().Kind, b.Head().Kind) })
	for _, object := range objects {
		if err := cmp.Or(ctx.Err(), h.hold(whole, object)); err != nil {
			return fmt.Errorf("fixture %s %q: %w", object.Head().Kind, object.Head().Metadata.Name, err)
		}
	}
	ctx, h.stopRenewal = context.WithCancel(ctx)
	h.renewal.Go(func() { h.renew(ctx) })
	return nil
}

func (h *heldFixtures) secretIndex(objects []fixtures.Object) fixtures.Object {
	var names []string
	for _, object := range objects {
		if object.Head().Kind == fixtures.KindSecret {
			names = append(names, object.Head().Metadata.Name)
		}
	}
	if names == nil {
		return nil
	}
	index := fixtures.Empty(fixtures.KindConfigMap, managerName+"-"+h.invocation)
	index.Head().Metadata.Annotations = map[string]string{annotationSecrets: strings.Join(names, ",")}
	return index
}

var (
	errRace    = errors.New("other invocations keep creating and deleting it")
	errDiffers = errors.New("the cluster already has one that differs; delete it, or rename the fixture")
	errInUse   = errors.New("another invocation is using one that differs; wait for it, or use another namespace")
)

func (h *heldFixtures) hold(ctx context.Context, object fixtures.Object) (err error) {
	for range maxRaces {
		if err = h.tryHold(ctx, object); !errors.Is(err, errRace) {
			break
		}
	}
	return err
}

func (h *heldFixtures) tryHold(ctx context.Context, object fixtures.Object) error {
	kind, name := object.Head().Kind, object.Head().Metadata.Name
	resource, digest := fixtureResources[kind], fixtures.Digest(object)
	manifest := encode(object)
	manifest.SetLabels(labels.Merge(manifest.GetLabels(), fixtureLabels))
	manifest.SetAnnotations(labels.Merge(manifest.GetAnnotations(), labels.Set{
		annotationDigest: digest, claimPrefix + h.invocation: claimUntil(time.Now().Add(fixtureClaimTime)),
	}))
	created, createErr := h.client.create(ctx, resource, manifest)
	if createErr == nil {
		h.held = append(h.held, heldFixture{kind, name, created})
		return nil
	}
	exists := apierrors.IsAlreadyExists(createErr)
	if !exists && !apierrors.IsForbidden(createErr) {
		return createErr
	}

	// A Secret is never read. If it is missing after all, its runs say so.
	if kind != fixtures.KindSecret {
		found, err := h.client.get(ctx, resource, name)
		switch {
		case apierrors.IsNotFound(err) && !exists:
			return createErr
		case apierrors.IsNotFound(err):
			return errRace
		case err != nil:
			return err
		}
		// One that was edited after an invocation made it is someone else's.
		content := fixtures.Digest(*decode(found, new(fixtures.Empty(kind, name))))
		if found.GetLabels()[labelFixture] == "" || found.GetAnnotations()[annotationDigest] != content {
			if content != digest {
				return errDiffers
			}
			return nil
		}
	} else if !exists {
		return nil
	}
	return h.join(ctx, kind, name, digest)
}

// join adds a claim to a fixture that another invocation may have created.
func (h *heldFixtures) join(ctx context.Context, kind, name, digest string) error {
	shared, err := h.client.setClaim(ctx, fixtureResources[kind], name, h.invocation, true)
	switch {
	case apierrors.IsNotFound(err):
		return errRace
	case kind == fixtures.KindSecret && (apierrors.IsInvalid(err) || apierrors.IsForbidden(err)):
		return nil
	case err != nil:
		return err
	case shared.Annotations[annotationDigest] == digest:
		h.held = append(h.held, heldFixture{kind: kind, name: name})
		return nil
	}
	if deleted, err := h.client.release(ctx, fixtureResources[kind], name, h.invocation); !deleted {
		return cmp.Or(err, errInUse)
	}
	return errRace // it had only been left behind
}

func (h *heldFixtures) renew(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(fixtureClaimTime / 3):
		}
		for _, fixture := range h.held {
			_, _ = h.client.setClaim(ctx, fixtureResources[fixture.kind], fixture.name, h.invocation, true) // there are two more chances
		}
	}
}

func (h *heldFixtures) releaseAll(ctx context.Context) error {
	if h.stopRenewal != nil {
		h.stopRenewal()
		h.renewal.Wait()
	}
	for _, fixture := range slices.Backward(h.held) {
		resource := fixtureResources[fixture.kind]
		// If nobody has touched it, this needs no permission to patch.
		if fixture.created != nil && h.client.remove(ctx, resource, fixture.name, unchanged(fixture.created)) == nil {
			continue
		}
		if _, err := h.client.release(ctx, resource, fixture.name, h.invocation); err != nil {
			return fmt.Errorf("fixture %s %q could not be removed: %w", fixture.kind, fixture.name, err)
		}
	}
	return nil
}
