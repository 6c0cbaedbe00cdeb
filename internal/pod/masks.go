package pod

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
)

// masks hides keys in all that leaves the Pod, because the runner cannot know them.
type masks struct{ *secrets.Set }

// providerKeys names the variables that hold the provider's credentials.
func providerKeys(env map[string]string) []string {
	_, names := api.CredentialVariables(api.NormalizeProvider(env[api.EnvProvider]))
	return append(names, env[api.EnvAPIKeyEnv])
}

// ownKeys adds the variables that look like keys, which the shell tool could dig up,
// and the secret ones among those that tools are given.
func ownKeys(env map[string]string, given []string) []string {
	names := providerKeys(env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if secrets.LooksLikeKey(name, env[name]) || slices.Contains(given, name) && secrets.IsCredential(name, env[name]) {
			names = append(names, name)
		}
	}
	return names
}

func newMasks(env map[string]string, names []string, values ...string) masks {
	var list []secrets.Secret
	add := func(name, value string) {
		if value = secrets.Token(value); value != "" {
			list = append(list, secrets.Secret{Text: value, Mask: api.RuntimeMaskPrefix + name + "]"})
		}
	}
	for _, name := range names {
		add(name, env[name])
	}
	for _, value := range values {
		add("mcp", value)
	}
	token, _ := os.ReadFile(filepath.Join(tokenFolder, "token"))
	add("service-account", string(token))
	set, err := secrets.NewSet(list)
	if err != nil {
		panic(err) // only an empty secret is refused
	}
	return masks{set}
}

// envelope returns a copy with its free text masked.
func (m masks) envelope(original *api.Envelope) *api.Envelope {
	masked := *original
	if output := masked.Output; output != nil {
		masked.Output = &api.Output{MediaType: output.MediaType, Value: m.MaskJSON(output.Value)}
	}
	if failure := masked.Error; failure != nil {
		masked.Error = &api.RunError{Code: m.Mask(failure.Code), Message: m.Mask(failure.Message), Retryable: failure.Retryable}
	}
	return &masked
}

// maskedLog takes one event a write, and masks the values in its data.
type maskedLog struct {
	masks masks
	out   io.Writer
}

func (l maskedLog) Write(line []byte) (int, error) {
	var event api.Event
	var data map[string]json.RawMessage
	if len(l.masks.Find(string(line))) == 0 || json.Unmarshal(line, &event) != nil || json.Unmarshal(event.Data, &data) != nil {
		return l.out.Write(line)
	}
	for key, value := range data {
		if bytes.HasPrefix(value, []byte(`"`)) || key == "arguments" {
			data[key] = l.masks.MaskJSON(value)
		}
	}
	event.Data = jsonx.Must(data)
	_, err := l.out.Write(append(jsonx.Must(event), '\n'))
	return len(line), err
}

// maskedStream passes another program's output on in whole lines, so that no key is split.
type maskedStream struct {
	masks   masks
	out     io.Writer
	pending []byte
}

func (s *maskedStream) Write(data []byte) (int, error) {
	s.pending = append(s.pending, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		s.flush(len(s.pending) - len(data) + end + 1)
	} else if len(s.pending) > api.MaxMessageBytes { // the runner shows no line that long
		s.flush(len(s.pending))
	}
	return len(data), nil
}

func (s *maskedStream) flush(size int) {
	_, _ = io.WriteString(s.out, s.masks.Mask(string(s.pending[:size]))) // a run goes on without its log
	s.pending = append(s.pending[:0], s.pending[size:]...)
}
