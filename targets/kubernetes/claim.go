package kubernetes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// claimPrefix and an invocation's id make the annotation that holds its claim.
const claimPrefix = "claim.eval.kontext.dev/"

// claim says that an invocation still uses an object. It needs no heartbeat and
// no further permission: it ends by itself, or with a process that we can see.
type claim struct {
	Machine string    `json:"machine"`
	PID     int       `json:"pid"`
	Until   time.Time `json:"until"`
}

// machine is the same only where process ids mean the same.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	digest := sha256.Sum256([]byte(host + string(boot) + namespace))
	return fmt.Sprintf("%x", digest[:8])
})

func claimUntil(until time.Time) string {
	return string(jsonx.Must(claim{machine(), os.Getpid(), until.UTC().Truncate(time.Second)}))
}

// claims counts the claims on an object, and those that still hold. One that
// cannot be read is taken to hold.
func claims(object metav1.Object) (all, live int) {
	for key, value := range object.GetAnnotations() {
		if !strings.HasPrefix(key, claimPrefix) {
			continue
		}
		all++
		var c claim
		if json.Unmarshal([]byte(value), &c) != nil || time.Now().Before(c.Until) && (c.Machine != machine() || process.Alive(c.PID)) {
			live++
		}
	}
	return all, live
}

func unchanged(object metav1.Object) metav1.Preconditions {
	return metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
}

// setClaim makes or ends a claim on a fixture. The reply holds only metadata, and
// is an Invalid error for an object that no invocation created.
func (c *client) setClaim(ctx context.Context, resource schema.GroupVersionResource, name, invocation string, held bool) (*metav1.PartialObjectMetadata, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	escape := strings.NewReplacer("/", "~1").Replace
	path := "/metadata/annotations/" + escape(claimPrefix+invocation)
	patch := []operation{
		{"test", "/metadata/labels/" + escape(labelFixture), "true"},
		{"add", path, claimUntil(time.Now().Add(fixtureClaimTime))},
	}
	if !held { // after the add, so that it can be repeated
		patch = append(patch, operation{Op: "remove", Path: path})
	}
	return retry(ctx, c, func(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
		return c.heads(resource).Patch(ctx, name, types.JSONPatchType, jsonx.Must(patch), metav1.PatchOptions{})
	})
}

// release ends a claim, and deletes the fixture if no other holds. An invocation
// that joins in between changes its version, which stops the deletion.
func (c *client) release(ctx context.Context, resource schema.GroupVersionResource, name, invocation string) (deleted bool, err error) {
	for range maxRaces {
		object, err := c.setClaim(ctx, resource, name, invocation, false)
		if apierrors.IsNotFound(err) || apierrors.IsInvalid(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if _, live := claims(object); live > 0 {
			return false, nil
		}
		if err := c.remove(ctx, resource, name, unchanged(object)); !apierrors.IsConflict(err) {
			return err == nil, err
		}
	}
	return false, errRace
}
