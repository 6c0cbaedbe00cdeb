package suites

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/targets"
)

const (
	defaultNamespace = "default"
	defaultTimeout   = api.Duration(5 * time.Minute)
)

var namespaceName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)

// Load reads a suite file. If the file has mistakes, the error lists them all,
// and the Suite, if not nil, is good only for Check to add a target's.
func Load(path string, options Options) (*Suite, error) {
	if options.Namespace != "" && !namespaceName.MatchString(options.Namespace) {
		return nil, fmt.Errorf("%q cannot be the name of a namespace", options.Namespace)
	}
	file, err := strictyaml.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read suite: %w", err)
	}
	return load(file, path, options)
}

func load(file *strictyaml.File, path string, options Options) (*Suite, error) {
	if len(file.Documents) == 0 {
		if file.Err() == nil {
			file.Errorf("the file holds no suite")
		}
		return nil, file.Err()
	}
	for _, extra := range file.Documents[1:] {
		extra.Errorf("a second document starts here; a file holds one suite")
	}
	l := loader{
		Suite: &Suite{Path: path, file: file}, options: options,
		root: file.Documents[0].Called("the suite"), byID: map[string]*suiteCase{},
		graders: newRegistry("grader", slices.Concat(graders.Builtin(), options.Graders),
			func(kind graders.Kind) (string, func() graders.Check) { return kind.Type, kind.New }),
	}
	l.load()
	return l.Suite, file.Err()
}

type loader struct {
	*Suite
	options  Options
	root     strictyaml.Node
	defaults defaults
	graders  registry[graders.Check]
	byID     map[string]*suiteCase
}

func (l *loader) load() {
	var doc document
	// Keys such as x-common are a place for anchors.
	l.root.Without(func(key strictyaml.Node) bool { return strings.HasPrefix(key.Text(), "x-") }).Decode(&doc)
	l.Name, l.defaults = doc.Metadata.Name, doc.Spec.Defaults
	if name := l.defaults.Namespace; name != "" && !namespaceName.MatchString(name) {
		l.root.Near("spec.defaults.namespace").Errorf("a namespace's name has at most 63 lower-case letters, digits and inner hyphens")
	}
	l.Namespace = cmp.Or(l.options.Namespace, l.defaults.Namespace, defaultNamespace)
	l.loadTarget(doc.Spec.Target)
	for i, path := range doc.Spec.Fixtures {
		if path, ok := l.locate(fmt.Sprint("spec.fixtures.", i), path, false); ok {
			l.Fixtures = append(l.Fixtures, path)
		}
	}
	for _, node := range doc.Spec.Cases {
		l.loadCase(node.Called("a case"))
	}
	l.filter()
	l.loadAssertions(doc.Spec.Assertions)
}

func (l *loader) loadTarget(target *TargetSpec) {
	if l.NamesTarget = target != nil; l.NamesTarget {
		l.Target = *target
	}
	l.Target.Type = cmp.Or(l.Target.Type, "local")
	l.Target.Workdir, _ = l.locate("spec.target.workdir", l.Target.Workdir, true)
	for i, name := range l.Target.PassEnv {
		if !variableName.MatchString(name) {
			l.file.Conceal(name)
			l.root.Near(fmt.Sprint("spec.target.passEnv.", i)).Errorf("passEnv takes the names of variables, such as SEARCH_KEY")
		}
	}
}

// locate resolves a path from the suite's folder, and reports one that is not
// the file or folder that it should be.
func (l *loader) locate(field, path string, folder bool) (string, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(l.Path), path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		l.root.Near(field).Errorf("%v; paths are relative to the suite file", err)
	case folder && !info.IsDir():
		l.root.Near(field).Errorf("%s is not a folder", path)
	case !folder && info.IsDir():
		l.root.Near(field).Errorf("%s is a folder, not a file", path)
	default:
		return path, true
	}
	return path, false
}

func (l *loader) loadCase(node strictyaml.Node) {
	if !node.Exists() {
		return
	}
	var spec caseSpec
	node.Decode(&spec)
	c := &suiteCase{node: node, trial: Trial{
		Description: spec.Description, Line: node.Line(),
		Request: targets.Request{
			Suite: l.Name, CaseID: spec.ID,
			Namespace: l.Namespace,
			Timeout:   time.Duration(cmp.Or(spec.Timeout, l.defaults.Timeout, defaultTimeout)),
		},
	}}
	if spec.AgentRun.Exists() {
		c.trial.Spec, c.runnable = l.loadAgentRun(spec.AgentRun)
	}
	for _, graderNode := range spec.Graders {
		if kind, check, ok := l.graders.decode(graderNode); ok {
			c.trial.Graders = append(c.trial.Graders, graders.Grader{Type: kind, Check: check})
			c.graderNodes = append(c.graderNodes, graderNode)
		}
	}
	c.trial.Needs = c.trial.GraderNeeds()

	if first := l.byID[spec.ID]; first != nil {
		node.Near("id").Errorf("case id %q is already used on line %d", spec.ID, first.trial.Line)
	} else if spec.ID != "" {
		l.byID[spec.ID] = c
	}
	l.cases = append(l.cases, c)
}

func (l *loader) loadAgentRun(node strictyaml.Node) (spec *api.AgentRunSpec, sound bool) {
	var run agentRun
	decoded := node.Decode(&run)
	run.Runtime.Image = cmp.Or(l.options.RuntimeImage, run.Runtime.Image, l.defaults.RuntimeImage)
	for _, text := range run.misplacedKeys() {
		l.file.Conceal(text)
	}
	for _, variable := range run.Env {
		if value := variable.Value; value != nil && secrets.LooksLikeKey(variable.Name, *value) && !slices.Contains(l.Credentials, *value) {
			l.Credentials = append(l.Credentials, *value)
			l.file.Conceal(*value)
		}
	}
	spec, faults := run.resolve()
	reportFaults(node, faults)
	return spec, decoded && len(faults) == 0
}

// reportFaults reports each fault at its field below node.
func reportFaults(node strictyaml.Node, faults api.Faults) {
	for _, fault := range faults {
		node.Fault(fault.Field, fault.Message)
	}
}
