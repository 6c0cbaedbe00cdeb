package pod

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/agent/tools"
)

const (
	tokenFolder    = "/var/run/secrets/kubernetes.io/serviceaccount"
	clusterTimeout = 20 * time.Second
)

// serviceAccount reads from the Pod's API server with the Pod's own identity.
// One GET does not warrant client-go in every run's image.
func serviceAccount(folder string, env map[string]string) tools.Cluster {
	return func(ctx context.Context, resource tools.Resource, name string) (int, []byte, error) {
		token, tokenErr := os.ReadFile(filepath.Join(folder, "token"))
		namespace, namespaceErr := os.ReadFile(filepath.Join(folder, "namespace"))
		authority, authorityErr := os.ReadFile(filepath.Join(folder, "ca.crt"))
		if err := errors.Join(tokenErr, namespaceErr, authorityErr); err != nil {
			return 0, nil, err
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority)
		prefix := "/apis"
		if resource.Group == "" {
			prefix = "/api"
		}
		address := url.URL{
			Scheme: "https", Host: net.JoinHostPort(env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"]),
			Path: path.Join(prefix, resource.APIVersion(), "namespaces", strings.TrimSpace(string(namespace)), resource.Name, name),
		}

		ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return 0, nil, err
		}
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return 0, nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(io.LimitReader(response.Body, 2*tools.MaxOutputBytes))
		return response.StatusCode, body, err
	}
}
