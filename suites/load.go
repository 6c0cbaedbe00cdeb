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
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/records"
)

const (
	maxTrials        = 100_000_000
	maxRepeats       = 1_000_000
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
	if options.Repeats < 0 || options.Repeats > maxRepeats {
		return nil, fmt.Errorf("repeats must be from 1 to %d", maxRepeats)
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
		Suite: &Suite{Path: path, Shard: options.Shard, file: file, options: options, needsByID: map[string]records.Needs{}},
		root:  file.Documents[0].Called("the suite"), credentials: map[string]bool{}, templates: map[string]*graderTemplate{},
		graders: newRegistry("grader", slices.Concat(graders.Builtin(), options.Graders),
			func(kind graders.Kind) (string, func() graders.Check) { return kind.Type, kind.New }),
	}
	l.load()
	l.unsound = file.Mistakes() > 0
	return l.Suite, file.Err()
}

type loader struct {
	*Suite
	root        strictyaml.Node
	graders     registry[graders.Check]
	templates   map[string]*graderTemplate
	credentials map[string]bool
	// current is the id of the case that is being loaded.
	current string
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
	l.NamesTarget = doc.Spec.Target != nil
	l.Target = TargetSpec{Type: "local", Workdir: filepath.Dir(l.Path)}
	if l.NamesTarget {
		l.Target = l.loadTarget(doc.Spec.Target, l.root.Near("spec.target"))
	}
	for i, path := range doc.Spec.Fixtures {
		if path, ok := l.locate(l.root.Near(fmt.Sprint("spec.fixtures.", i)), path, false); ok {
			l.Fixtures = append(l.Fixtures, path)
		}
	}
	if l.Prices, l.Gate = doc.Spec.Prices, doc.Spec.Gate; l.Gate != nil && *l.Gate == (Gate{}) {
		l.root.Near("spec.gate").Errorf("gate needs minPassRate or minCasePassRate")
	}
	l.loadVariants(doc.Spec.Variants)
	for _, node := range doc.Spec.Cases {
		l.loadCase(node.Called("a case"))
	}
	l.loadJudge(doc.Spec.Judge)
	l.takeCensus(l.loadAssertions(doc.Spec.Assertions))
}

// checkVariableName takes anything else for a key, and keeps it out of the message.
func (l *loader) checkVariableName(node strictyaml.Node, name, message string) {
	if name != "" && !variableName.MatchString(name) {
		l.file.Conceal(name)
		node.Errorf("%s", message)
	}
}

func (l *loader) checkEndpoint(node strictyaml.Node, key, address string) {
	if strings.ContainsAny(address, "@?") {
		l.file.Conceal(address)
	}
	if _, err := api.ParseEndpoint(address); address != "" && err != nil {
		node.Near(key).Errorf("%s %v", key, err)
	}
}

// loadVariants leaves one without a name for a suite that has none.
func (l *loader) loadVariants(specs []variantSpec) {
	var names []string
	for i, spec := range specs {
		node := l.root.Near(fmt.Sprint("spec.variants.", i))
		if slices.Contains(names, spec.Name) {
			node.Near("name").Errorf("there is already a variant %q", spec.Name)
		}
		variant := Variant{Name: spec.Name, Index: i}
		if spec.Target != nil {
			variant.Target = new(l.loadTarget(spec.Target, node.Near("target")))
		}
		if names = append(names, spec.Name); len(l.options.Variants) == 0 || slices.Contains(l.options.Variants, spec.Name) {
			l.variants, l.Variants = append(l.variants, spec), append(l.Variants, variant)
		}
	}
	for _, name := range l.options.Variants {
		if !slices.Contains(names, name) {
			l.root.Near("spec.variants").Errorf("there is no variant %q%s", name, suggest.Hint(name, names))
		}
	}
	if len(specs) == 0 {
		l.variants = []variantSpec{{}}
	}
}

func (l *loader) loadJudge(spec *JudgeSpec) {
	node := l.root.Near("spec.judge")
	judged := slices.IndexFunc(l.cases, func(c *suiteCase) bool { return c.rubric.Exists() })
	switch l.Judge = spec; {
	case spec == nil && judged >= 0 && !l.options.HasJudge:
		l.cases[judged].rubric.Errorf("a rubric needs a judge; set spec.judge or pass --judge-command")
	case spec == nil:
	case judged < 0 && l.file.Mistakes() == 0:
		node.Errorf("no case has a rubric for this judge; add judge: {rubric: ...} to a case or to defaults")
	default:
		l.checkEndpoint(node, "baseURL", spec.BaseURL)
		l.checkVariableName(node.Near("apiKeyEnv"), spec.APIKeyEnv, "apiKeyEnv takes the name of a variable, such as JUDGE_KEY, not its value")
	}
}

// locate resolves a path from the suite's folder, and reports one that is not
// the file or folder that it should be.
func (l *loader) locate(node strictyaml.Node, path string, folder bool) (string, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(l.Path), path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		node.Errorf("%v; paths are relative to the suite file", err)
	case folder && !info.IsDir():
		node.Errorf("%s is not a folder", path)
	case !folder && info.IsDir():
		node.Errorf("%s is a folder, not a file", path)
	default:
		return path, true
	}
	return path, false
}
