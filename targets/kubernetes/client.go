package kubernetes

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

const (
	requestTimeout = 20 * time.Second
	// How long a request is retried: briefly until the cluster has been seen to
	// work, and then for long enough to outlast a restart of its API server.
	preflightPatience = 5 * time.Second
	outagePatience    = 2 * time.Minute
	// warmUp is how long an API server that is back may still deny requests.
	warmUp = 10 * time.Second
)

var (
	runResource = v1alpha1.GroupVersion.WithResource("agentruns")
	podResource = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
)

// Cluster selects a cluster and a namespace in it.
type Cluster struct {
	// Kubeconfig and Context, when empty, follow the rules of kubectl. In a Pod
	// without a kubeconfig, its service account is used.
	Kubeconfig, Context string
	Namespace           string
	// Announce, if set, is told where requests will go before the first is sent.
	Announce func(string)
}

// client makes requests in one namespace, and retries them through an outage.
type client struct {
	// context is the kubeconfig's, and empty in a Pod.
	context   string
	namespace string
	http      *http.Client
	rest      *rest.RESTClient
	dynamic   dynamic.Interface
	metadata  metadata.Interface

	proven     atomic.Bool
	lastOutage atomic.Int64 // in Unix nanoseconds
}

func (c Cluster) connect() (*client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.Kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.Context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	raw, _ := loader.RawConfig()
	if c.Context = cmp.Or(c.Context, raw.CurrentContext); c.Announce != nil {
		c.Announce(c.describe(config.Host))
	}

	config = dynamic.ConfigFor(config)
	// The pool of workers bounds the requests, and the server says when to slow down.
	config.QPS, config.UserAgent, config.WarningHandler = -1, managerName, rest.NoWarnings{}
	connected := &client{context: c.Context, namespace: c.Namespace}
	if connected.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	if connected.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, connected.http); err != nil {
		return nil, err
	}
	connected.dynamic = dynamic.New(connected.rest)
	connected.metadata, err = metadata.NewForConfigAndClient(config, connected.http)
	return connected, err
}

func (c Cluster) describe(server string) string {
	if address, err := url.Parse(server); err == nil {
		server = address.Redacted()
	}
	source := "this Pod's service account"
	if c.Context != "" {
		source = fmt.Sprintf("kube context %q", c.Context)
	}
	return fmt.Sprintf("Using %s at %s, namespace %s", source, server, c.Namespace)
}

func (c *client) objects(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return c.dynamic.Resource(resource).Namespace(c.namespace)
}

// heads gives access to objects' metadata only.
func (c *client) heads(resource schema.GroupVersionResource) metadata.ResourceInterface {
	return c.metadata.Resource(resource).Namespace(c.namespace)
}

// retry repeats a request until it works, fails for good, or patience runs out.
func retry[T any](ctx context.Context, c *client, request func(context.Context) (T, error)) (T, error) {
	return retryFor(ctx, c, requestTimeout, request)
}

func retryFor[T any](ctx context.Context, c *client, timeout time.Duration, request func(context.Context) (T, error)) (T, error) {
	delays, patience := backoff.NewExponentialBackOff(), preflightPatience
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, 2*time.Second
	if c.proven.Load() {
		patience = outagePatience
	}
	return backoff.Retry(ctx, func() (T, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		result, err := request(ctx)
		if err != nil && !c.isTransient(err) {
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(patience))
}

func (c *client) isTransient(err error) bool {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		c.lastOutage.Store(time.Now().UnixNano())
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return !untrusted
	}
	switch code := refusal.ErrStatus.Code; code {
	case http.StatusForbidden, http.StatusUnauthorized:
		return time.Since(time.Unix(0, c.lastOutage.Load())) < warmUp
	default:
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
}

func (c *client) get(ctx context.Context, resource schema.GroupVersionResource, name string) (*unstructured.Unstructured, error) {
	return retry(ctx, c, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return c.objects(resource).Get(ctx, name, metav1.GetOptions{})
	})
}

func (c *client) create(ctx context.Context, resource schema.GroupVersionResource, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return retry(ctx, c, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return c.objects(resource).Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	})
}

// remove deletes an object only if it meets the preconditions; otherwise the
// error is a conflict. One that is already gone is no error.
func (c *client) remove(ctx context.Context, resource schema.GroupVersionResource, name string, only metav1.Preconditions) error {
	_, err := retry(ctx, c, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, c.objects(resource).Delete(ctx, name, metav1.DeleteOptions{
			Preconditions: &only, PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// encode turns a typed manifest into what the dynamic client takes.
func encode[T any](manifest T) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(jsonx.Must(manifest)); err != nil {
		panic(err) // the manifest lacks its kind
	}
	return object
}

// decode reads the fields that T has. One of another type stays zero.
func decode[T any](object *unstructured.Unstructured, into *T) *T {
	_ = json.Unmarshal(jsonx.Must(object.Object), into)
	return into
}

// machineReason names an API error without the server's text, which may quote a spec.
func machineReason(err error) string {
	if reason := apierrors.ReasonForError(err); reason != metav1.StatusReasonUnknown {
		return string(reason)
	}
	return "APIUnavailable"
}
