package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/revision"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

// fingerprinter digests what makes a trial. The suite's markers and keys are
// masked first, so a fingerprint cannot be used to confirm a guess at them.
type fingerprinter struct {
	config  *Config
	secrets *secrets.Set
	markers string
	// shards is the same in all shards of one run, and empty without shards.
	shards string
	// checkout is asked only for trials that run the user's code.
	checkout func() string
}

func newFingerprinter(config *Config, ignored []string) (*fingerprinter, error) {
	suite := config.Suite
	f := &fingerprinter{config: config, checkout: sync.OnceValue(func() string { return revision.Of(suite.Target.Workdir, ignored) })}
	var hidden []secrets.Secret
	for _, text := range slices.Concat(suite.Markers, suite.Credentials) {
		hidden = append(hidden, secrets.Secret{Text: text, Mask: "\x00"})
	}
	if len(suite.Markers) > 0 {
		f.markers = secrets.Stretched(suite.Name + "\x00" + strings.Join(suite.Markers, "\x00"))
	}
	var err error
	if f.secrets, err = secrets.NewSet(hidden); err == nil && suite.Shard.Count > 0 {
		code := config.Revision
		if code == "" {
			code = f.checkout()
		}
		f.shards = digest(code, f.secrets.Mask(string(suite.Text())))
	}
	return f, err
}

// mask hides the secrets in a text. Which markers they were still shows.
func (f *fingerprinter) mask(text string) string {
	matches, markers := f.secrets.Find(text), f.config.Suite.Markers
	text = f.secrets.Replace(text, matches)
	for _, match := range matches {
		if match.Secret < len(markers) {
			text += secrets.Stretched(markers[match.Secret])
		}
	}
	return text
}

// material is the input of one fingerprint.
type material []byte

func (m *material) add(texts ...string) {
	for i, text := range texts {
		if text != "" {
			*m = append(binary.AppendUvarint(append(*m, byte(i)), uint64(len(text))), text...)
		}
	}
}

func (m material) digest() string {
	if len(m) == 0 {
		return ""
	}
	sum := sha256.Sum256(m)
	return hex.EncodeToString(sum[:6])
}

func digest(texts ...string) string {
	m := make(material, 0, 128)
	m.add(texts...)
	return m.digest()
}

// outdated says why a saved run is not one of this trial, as far as the suite alone shows.
func (f *fingerprinter) outdated(saved records.RunFingerprints, trial *suites.Trial) string {
	switch now := f.ofSpec(trial, "", targets.Surroundings{BuiltIn: true}); {
	case saved.Goal == "":
	case saved.Goal != now.Goal && saved.Goal != digest(trial.Spec.Goal): // from before a marker in it was one
		return "goal has"
	case saved.Model != now.Model:
		return "model has"
	case saved.Limits != now.Limits:
		return "limits have"
	}
	return ""
}

// ofRun digests what is run.
func (f *fingerprinter) ofRun(trial *suites.Trial) records.RunFingerprints {
	target := targets.For(f.config.Target, trial.Variant)
	var around targets.Surroundings
	if surrounder, ok := target.(targets.Surrounder); ok {
		around = surrounder.Surroundings(&trial.Request)
	}
	return f.ofSpec(trial, target.String(), around)
}

func (f *fingerprinter) ofSpec(trial *suites.Trial, target string, around targets.Surroundings) records.RunFingerprints {
	spec := trial.Spec
	var model, endpoint, tools, limits, context, runtime material
	model.add(spec.ProviderName(), spec.Model)
	tools.add(strings.Join(spec.Tools, ","), spec.ServiceAccountName, around.Tools)
	limits.add(optional(spec.Budget))
	context.add(optional(spec.KnowledgeConfigMapRef), optional(spec.AgentRef), around.Context)
	if len(spec.Parameters) > 0 {
		context.add(f.mask(optional(&spec.Parameters)))
	}
	runtime.add(target, spec.Runtime.Image, optional(spec.Runtime.Result), optional(spec.Runtime.SecurityContext),
		f.mask(strings.Join(spec.Runtime.Command, "\x00")), f.mask(strings.Join(spec.Runtime.Args, "\x00")))
	for _, variable := range slices.SortedFunc(slices.Values(spec.Env), func(a, b api.EnvVar) int { return cmp.Compare(a.Name, b.Name) }) {
		value, into := f.mask(*cmp.Or(variable.Value, new(""))), &context
		switch name := variable.Name; {
		case name == api.EnvToolArguments, name == api.EnvAPIKeyEnv:
			continue
		case name == api.EnvProviderBaseURL, name == api.EnvProviderEndpoint:
			value, into = secrets.URLSetting(value), &endpoint
		case name == api.EnvTemperature, strings.HasPrefix(name, "KONTEXT_FAKE_"):
			into = &model
		case strings.HasPrefix(name, "KONTEXT_MAX_"):
			into = &limits
		case strings.HasPrefix(name, api.EnvMCPConfig):
			into = &tools
		}
		into.add(variable.Name, value, optional(variable.ValueFrom))
	}
	code := f.config.Revision
	if code == "" && !around.BuiltIn {
		code = f.checkout()
	}
	return records.RunFingerprints{
		Model: model.digest(), Endpoint: endpoint.digest(), Goal: digest(f.mask(spec.Goal)), Tools: tools.digest(), Limits: limits.digest(),
		Context: context.digest(), Runtime: runtime.digest(), Revision: digest(code, around.Program),
	}
}

func optional[T any](value *T) string {
	if value == nil {
		return ""
	}
	return string(jsonx.Must(value))
}

// ofChecks digests how a run is judged.
func (f *fingerprinter) ofChecks(trial *suites.Trial, run records.RunFingerprints) records.Fingerprints {
	graders := make(material, 0, 512)
	graders.add(trial.Declared.String())
	for _, grader := range trial.Graders {
		graders.add(grader.Type, grader.Name, f.mask(string(grader.Expectation())))
	}
	all := records.Fingerprints{RunFingerprints: run, Graders: graders.digest(), Markers: f.markers}
	if judge := f.config.Suite.Judge; judge != nil && trial.Rubric != "" {
		all.Rubric = digest(f.mask(trial.Rubric), judge.Model, secrets.URLSetting(judge.BaseURL), strconv.FormatFloat(judge.Temperature, 'g', -1, 64))
	}
	if f.config.Judge != nil {
		all.JudgeCommand = digest("judge", f.config.Judge.String(), f.mask(trial.Rubric))
	}
	return all
}

func (f *fingerprinter) of(trial *suites.Trial) records.Fingerprints {
	return f.ofChecks(trial, f.ofRun(trial))
}
