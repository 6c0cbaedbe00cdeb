package suites

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// runTemplate is a case's agentRun in one variant. What no row changes is decoded once.
type runTemplate struct {
	node  strictyaml.Node
	fixed agentRun
	// varying holds the keys with placeholders, if there are any.
	varying strictyaml.Node
	// spec is set if there are none. So is goalless if only the goal has any.
	spec, goalless *api.AgentRunSpec
	// sound is false after a mistake; a target would add only noise.
	sound bool
}

func (l *loader) loadAgentRun(node strictyaml.Node, data *table) *runTemplate {
	t, fixed := &runTemplate{node: node, sound: true}, node
	if data != nil && node.HasPlaceholder() && node.IsMapping() {
		varies := func(key strictyaml.Node) bool { return node.Get(key.Text()).HasPlaceholder() }
		fixed, t.varying = node.Without(varies), node.Without(func(key strictyaml.Node) bool { return !varies(key) })
		var probed agentRun
		t.sound = t.varying.Filled(&probe{table: data}).Decode(&probed)
		l.noteKeys(&probed)
	}
	t.sound = fixed.Decode(&t.fixed) && t.sound
	l.noteKeys(&t.fixed)
	if !t.varying.Exists() {
		var resolved bool
		t.spec, resolved = l.resolve(t.fixed, node)
		t.sound = t.sound && resolved
	} else if t.varying.Len() == 1 && t.varying.Get("goal").Exists() {
		run, resolved := t.fixed, false
		run.Goal = "not known yet"
		t.goalless, resolved = l.resolve(run, node)
		t.sound = t.sound && resolved
	}
	return t
}

func (l *loader) noteKeys(run *agentRun) {
	for _, text := range run.misplacedKeys() {
		l.file.Conceal(text)
	}
	for _, value := range run.credentials() {
		if !l.credentials[value] {
			l.credentials[value], l.Credentials = true, append(l.Credentials, value)
			l.file.Conceal(value)
		}
	}
}

func (s *Suite) resolve(run agentRun, node strictyaml.Node) (*api.AgentRunSpec, bool) {
	run.Runtime.Image = cmp.Or(s.options.RuntimeImage, run.Runtime.Image, s.defaults.RuntimeImage)
	spec, faults := run.resolve()
	reportFaults(node, faults)
	return spec, len(faults) == 0
}

// specFor returns the template's spec for a row, or nil after a mistake.
func (s *Suite) specFor(t *runTemplate, row *cells) *api.AgentRunSpec {
	if !t.sound {
		return nil
	}
	if t.spec != nil {
		return t.spec
	}
	if t.goalless != nil {
		if goal, sound := t.varying.Get("goal").Filled(row).DecodeText(); sound && !textx.Blank(goal) {
			spec := *t.goalless
			spec.Goal = goal
			return &spec
		}
	}
	run := t.fixed
	if !t.varying.Filled(row).Decode(&run) {
		return nil
	}
	if env := t.varying.Get("env"); env.Exists() {
		for i := range run.Env {
			run.Env[i].Literal = env.Get(strconv.Itoa(i)).Get("value").HasPlaceholder()
		}
	}
	if spec, sound := s.resolve(run, t.node.Filled(row)); sound {
		return spec
	}
	return nil
}

// refusePlaceholdersInCode reports a column that is named where nothing fills it in.
// Any other ${name} there is the shell's.
func (t *runTemplate) refusePlaceholdersInCode(data *table) {
	variables := map[string]strictyaml.Node{}
	for variable := range t.varying.Get("env").Items() {
		variables[variable.Get("name").Text()] = variable.Get("value")
	}
	if config := variables[api.EnvMCPConfig]; config.HasPlaceholder() {
		config.Errorf("%s takes no placeholders", api.EnvMCPConfig)
	}
	for _, key := range []string{"command", "args"} {
		for item := range t.varying.Get("runtime").Get(key).Items() {
			for _, column := range data.Columns {
				if _, own := variables[column]; !own && t.fixed.Variable(column) == nil && strings.Contains(item.Text(), "${"+column+"}") {
					item.Errorf("%s takes no placeholders, because a value could run as code; pass column %q in the goal or in env", key, column)
				}
			}
		}
	}
}

// graderTemplate is a case's grader. One without placeholders is prepared once.
type graderTemplate struct {
	entry[graders.Check]
	// fixed has no Check if there are placeholders.
	fixed graders.Grader
}

// loadGrader returns nil after a mistake.
func (l *loader) loadGrader(node strictyaml.Node, data *table) *graderTemplate {
	if data != nil && node.HasPlaceholder() {
		node = node.Filled(&probe{table: data})
	}
	// Cases that have the same grader share what it compiled.
	signature := node.Signature()
	t := l.templates[signature]
	if t == nil || node.Filler() != nil {
		if t = l.newGraderTemplate(node); t == nil {
			return nil
		}
	}
	if node.Filler() == nil {
		l.templates[signature] = t
	}
	if binder, binds := t.fixed.Check.(graders.Binder); binds {
		for _, column := range binder.Columns() {
			if data == nil {
				node.Errorf("this grader reads column %q, and case %q has no dataset", column, l.current)
				return nil
			}
			data.use(column)
		}
	}
	return t
}

func (l *loader) newGraderTemplate(node strictyaml.Node) *graderTemplate {
	entry, known := l.graders.lookup(node)
	if !known {
		return nil
	}
	probed, _ := node.Filler().(*probe)
	if probed != nil {
		probed.found = false // in the name, which leaves the check as it is
	}
	check, sound := entry.decode(node.Filler())
	if source := node.Get("expr"); probed != nil && entry.kind == "expr" && source.HasPlaceholder() {
		source.Errorf("expr takes no placeholders; read a column as row.name")
		return nil
	}
	t := &graderTemplate{entry, graders.Grader{Type: entry.kind, Name: node.Get("name").Text()}}
	switch {
	case !sound:
		return nil
	case probed != nil && probed.found:
		return t
	case !entry.prepare(check, nil):
		return nil
	}
	t.fixed.Check = check
	t.fixed.Describe()
	return t
}

// graderFor returns the template's grader for a row, and false after a mistake.
func (t *graderTemplate) graderFor(row *cells) (grader graders.Grader, sound bool) {
	grader = t.fixed
	if row != nil && strings.Contains(grader.Name, "${") && !t.node.Get("name").Filled(row).Decode(&grader.Name) {
		return grader, false
	}
	if grader.Check != nil {
		return grader, true
	}
	grader.Check, sound = t.decode(row)
	return grader, sound && t.prepare(grader.Check, row)
}

// bind gives a grader what it asks to know of its trial.
func (t *graderTemplate) bind(grader *graders.Grader, model string, row *cells) {
	binder, binds := grader.Check.(graders.Binder)
	if !binds {
		return
	}
	trial := graders.Trial{Model: model, Row: map[string]string{}}
	for _, column := range binder.Columns() {
		trial.Row[column] = row.value(column)
	}
	bound, err := binder.Bind(trial)
	switch {
	case err == nil:
		*grader = graders.Grader{Type: grader.Type, Name: grader.Name, Check: bound}
	case row == nil:
		t.node.Errorf("%v", err)
	default:
		t.node.Filled(row).RowErrorf("%v", err)
	}
}

// reportFaults reports each fault at its field below node.
func reportFaults(node strictyaml.Node, faults api.Faults) {
	for _, fault := range faults {
		node.Fault(fault.Field, fault.Message)
	}
}
