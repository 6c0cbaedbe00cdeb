package serve

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/singleflight"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// credential gives a bearer token, for each request anew.
type credential func(ctx context.Context) (string, error)

func fixedCredential(token string) credential {
	return func(context.Context) (string, error) { return token, nil }
}

func (b *builder) credential(ctx context.Context, env Env, auth *abi.Auth) (credential, error) {
	switch {
	case auth.Type == abi.AuthWorkload:
		return b.tokens.source(ctx, auth.Audience)
	case auth.TokenEnv == "":
		return fixedCredential("not-needed"), nil // some servers refuse a request without any
	}
	token, err := env.Require(auth.TokenEnv)
	return fixedCredential(token), err
}

const (
	envWorkloadToken   = "AGENTKIT_WORKLOAD_IDENTITY_TOKEN"
	envWorkloadCommand = envWorkloadToken + "_COMMAND"

	tokenTimeout = 30 * time.Second
	// tokenLife is short, because a command does not say when its token expires.
	tokenLife     = time.Minute
	maxTokenBytes = 64 << 10
)

// workloadTokens remembers what the token command printed for each audience.
type workloadTokens struct {
	cached   sync.Map // audience to workloadToken
	fetching singleflight.Group
}

type workloadToken struct {
	value   string
	expires time.Time
}

// source tries the command at once.
func (w *workloadTokens) source(ctx context.Context, audience string) (credential, error) {
	if token := strings.TrimSpace(os.Getenv(envWorkloadToken)); token != "" {
		return fixedCredential(token), nil
	}
	command := strings.TrimSpace(os.Getenv(envWorkloadCommand))
	if command == "" {
		return nil, fmt.Errorf("a workload identity needs %s or %s; Azure's default credentials are not supported", envWorkloadToken, envWorkloadCommand)
	}
	_, err := w.get(ctx, command, audience)
	return func(ctx context.Context) (string, error) { return w.get(ctx, command, audience) }, err
}

// get shares one run of the command among all who wait for it.
func (w *workloadTokens) get(ctx context.Context, command, audience string) (string, error) {
	if token, found := w.cached.Load(audience); found && time.Now().Before(token.(workloadToken).expires) {
		return token.(workloadToken).value, nil
	}
	select {
	case fetched := <-w.fetching.DoChan(audience, func() (any, error) { return w.fetch(context.WithoutCancel(ctx), command, audience) }):
		return fetched.Val.(string), fetched.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (w *workloadTokens) fetch(ctx context.Context, command, audience string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	printed := &lines.Head{Limit: maxTokenBytes}
	exit, err := process.Run(ctx, process.Command{Argv: append(process.Shell(command+` "$1"`), "sh", audience), Env: os.Environ(), Stdout: printed})
	value := strings.TrimSpace(string(printed.Data))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s could not be started: %w", envWorkloadCommand, err)
	case exit.Stopped:
		return "", fmt.Errorf("%s did not end within %v", envWorkloadCommand, tokenTimeout)
	case exit.Code != 0:
		return "", fmt.Errorf("%s exited with code %d", envWorkloadCommand, exit.Code)
	case printed.Cut || value == "" || strings.ContainsFunc(value, unicode.IsControl):
		return "", errors.New(envWorkloadCommand + " did not print one token")
	}
	w.cached.Store(audience, workloadToken{value, time.Now().Add(tokenLife)})
	return value, nil
}

// keyedModel is a provider whose key may change.
type keyedModel struct {
	client   *providers.Client
	endpoint *url.URL
	key      credential
}

func (m keyedModel) Complete(ctx context.Context, request *agent.Request) (*agent.Response, error) {
	key, err := m.key(ctx)
	if err != nil {
		return nil, api.Errorf(api.CodeMissingCredentials, "%v", err)
	}
	return providers.NewOpenAI(m.client, m.endpoint, key).Complete(ctx, request)
}
