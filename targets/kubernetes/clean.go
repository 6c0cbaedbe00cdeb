package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// unclaimedAge is when a run without a claim, as Kontext's own runner makes
// them, counts as abandoned.
const unclaimedAge = 24 * time.Hour

// Cleaned counts what Clean did.
type Cleaned struct {
	Runs, Fixtures int
	// Spared counts the runs whose invocations may still be alive.
	Spared int
}

// Clean removes the runs and fixtures of the invocations that have ended.
func Clean(ctx context.Context, cluster Cluster) (cleaned Cleaned, err error) {
	c, err := cluster.connect()
	if err != nil {
		return cleaned, err
	}
	defer c.http.CloseIdleConnections()
	ctx = quiet(ctx)
	if err := c.checkNamespace(ctx); err != nil {
		return cleaned, err
	}
	runs, err := c.listHeads(ctx, runResource, labelManager+"="+managerName+","+labelInvocation)
	if apierrors.IsNotFound(err) {
		return cleaned, errNoCRD
	} else if err != nil {
		return cleaned, err
	}
	for _, run := range runs {
		if all, live := claims(&run); live > 0 || all == 0 && time.Since(run.CreationTimestamp.Time) < unclaimedAge {
			cleaned.Spared++
		} else if err := c.remove(ctx, runResource, run.Name, metav1.Preconditions{UID: &run.UID}); err == nil {
			cleaned.Runs++
		} else if !apierrors.IsConflict(err) {
			return cleaned, err
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(fixtureResources)) {
		if kind != fixtures.KindSecret {
			err = errors.Join(err, c.cleanFixtures(ctx, fixtureResources[kind], &cleaned))
		}
	}
	return cleaned, err
}

func (c *client) listHeads(ctx context.Context, resource schema.GroupVersionResource, selector string) ([]metav1.PartialObjectMetadata, error) {
	list, err := retry(ctx, c, func(ctx context.Context) (*metav1.PartialObjectMetadataList, error) {
		return c.heads(resource).List(ctx, metav1.ListOptions{LabelSelector: selector})
	})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (c *client) cleanFixtures(ctx context.Context, resource schema.GroupVersionResource, cleaned *Cleaned) error {
	objects, err := c.listHeads(ctx, resource, fixtureLabels.String())
	if apierrors.IsForbidden(err) { // a Role for runs only
		return nil
	}
	for _, object := range objects {
		if _, live := claims(&object); live > 0 {
			continue
		}
		secrets, isIndex := object.Annotations[annotationSecrets]
		for name := range strings.FieldsFuncSeq(secrets, func(r rune) bool { return r == ',' }) {
			if deleted, err := c.release(ctx, fixtureResources[fixtures.KindSecret], name, "clean"); err != nil {
				return fmt.Errorf("fixture Secret %q could not be removed: %w", name, err)
			} else if deleted {
				cleaned.Fixtures++
			}
		}
		if err := c.remove(ctx, resource, object.Name, unchanged(&object)); err == nil && !isIndex {
			cleaned.Fixtures++
		} else if err != nil && !apierrors.IsConflict(err) {
			return err
		}
	}
	return err
}
