package suites

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/dataset"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

// suiteCase is an entry of spec.cases: one case, or one for each row of a dataset.
type suiteCase struct {
	node                    strictyaml.Node
	spec                    caseSpec
	id, description, rubric strictyaml.Node
	timeout                 time.Duration
	repeats                 int
	data                    *table
	// numbered is set if the id has no placeholder to tell rows apart.
	numbered bool
	// runs has an entry for each variant, which is nil if there is no agentRun.
	runs    []*runTemplate
	graders []*graderTemplate
}

func (l *loader) loadCase(node strictyaml.Node) {
	c := &suiteCase{node: node}
	if !node.Exists() || !node.IsMapping() {
		return
	}
	node.Decode(&c.spec)
	l.current, c.id, c.description = c.spec.ID, node.Get("id"), node.Get("description")
	c.timeout = time.Duration(cmp.Or(c.spec.Timeout, l.defaults.Timeout, defaultTimeout))
	c.repeats = cmp.Or(l.options.Repeats, c.spec.Repeats, l.defaults.Repeats, 1)
	if judge := cmp.Or(c.spec.Judge, l.defaults.Judge); judge != nil {
		c.rubric = judge.Rubric
	}
	if c.spec.Dataset != nil && !l.loadDataset(c) {
		return
	}
	own := c.spec.AgentRun.Over(l.defaults.AgentRun, "env")
	for _, variant := range l.variants {
		var run *runTemplate
		if merged := variant.AgentRun.Over(own, "env"); merged.Exists() {
			run = l.loadAgentRun(merged, c.data)
		} else {
			node.Fault("agentRun", `a case needs "agentRun"`)
		}
		c.runs = append(c.runs, run)
	}
	nodes := slices.Concat(l.defaults.Graders, c.spec.Graders)
	if len(nodes) == 0 {
		node.Fault("graders", `a case needs "graders", at least one such as {type: terminalPhase, phase: Succeeded}`)
	}
	for _, graderNode := range nodes {
		if grader := l.loadGrader(graderNode, c.data); grader != nil {
			c.graders = append(c.graders, grader)
		}
	}
	for _, run := range c.runs {
		if run != nil && c.data != nil {
			run.refusePlaceholdersInCode(c.data)
		}
	}
	if c.data != nil && len(c.data.Columns) == 0 {
		node.Near("dataset").Errorf("the case uses no column of its dataset; write one as ${name}")
		return
	}
	l.cases = append(l.cases, c)
}

func (l *loader) loadDataset(c *suiteCase) bool {
	path, found := l.locate(c.node.Near("dataset"), *c.spec.Dataset, false)
	if !found {
		return false
	}
	c.data = &table{Dataset: dataset.Dataset{Path: path}, name: *c.spec.Dataset, index: map[string]int{}}
	labels, sound := &probe{table: c.data}, true
	for i, label := range []strictyaml.Node{c.id, c.description, c.rubric} {
		if label.HasPlaceholder() {
			sound = label.Filled(labels).Decode(new(string)) && sound
		}
		c.numbered = c.numbered || i == 0 && !labels.found
	}
	return sound
}

// instance is one case: an inline one, or a row.
type instance struct {
	*suiteCase
	// name is its id.
	name string
	// row is nil for an inline case.
	row *cells
}

// instances yields the cases of an entry. Faults in a dataset are reported as
// mistakes of the suite.
func (c *suiteCase) instances(yield func(instance) bool) {
	if c.data == nil {
		yield(instance{c, c.spec.ID, nil})
		return
	}
	at, count := c.node.Get("dataset"), 0
	for row, err := range c.data.Rows {
		count++
		if fault, inRow := errors.AsType[*dataset.RowError](err); inRow {
			at.Filled(&cells{table: c.data, row: dataset.Row{Number: fault.Number}}).RowErrorf("%s", fault.Cause)
			continue
		} else if err != nil {
			at.Errorf("%s: %v", c.data.name, err)
			return
		}
		one := instance{c, "", &cells{table: c.data, row: row}}
		if !one.text(c.id, one.required(), &one.name) {
			continue
		}
		if c.numbered {
			one.name += "-" + strconv.Itoa(count)
		}
		if !yield(one) {
			return
		}
	}
	if count == 0 {
		at.Errorf("%s has no rows", c.data.name)
	}
}

// required returns the row as a filler that refuses empty cells.
func (i instance) required() *cells {
	if i.row == nil {
		return nil
	}
	return &cells{i.row.table, i.row.row, true}
}

func (instance) text(node strictyaml.Node, row *cells, into *string) bool {
	switch {
	case !node.Exists():
		return true
	case row != nil:
		node = node.Filled(row)
	}
	text, sound := node.DecodeText()
	*into = text
	return sound
}

// at returns a node of the case for reporting a mistake that its row may cause.
func (i instance) at(node strictyaml.Node) strictyaml.Node {
	if i.row == nil {
		return node
	}
	return node.Filled(i.row)
}

// trials returns the first repeat of a case in each variant. After a mistake, a
// trial lacks its Spec or some graders.
func (s *Suite) trials(one instance) []Trial {
	common := Trial{
		Request: targets.Request{Suite: s.Name, CaseID: one.name, Repeat: 1, Namespace: s.Namespace, Timeout: one.timeout},
		Line:    one.node.Line(), Repeats: one.repeats,
	}
	if one.row != nil {
		common.Dataset, common.Row = one.row.Row()
	}
	required := one.required()
	one.text(one.description, one.row, &common.Description)
	if one.text(one.rubric, required, &common.Rubric) && one.rubric.Exists() && textx.Blank(common.Rubric) {
		one.rubric.Errorf("rubric cannot be blank")
	}
	unbound, templates := make([]graders.Grader, 0, len(one.graders)), make([]*graderTemplate, 0, len(one.graders))
	for _, template := range one.graders {
		if grader, sound := template.graderFor(required); sound {
			unbound, templates = append(unbound, grader), append(templates, template)
		}
	}
	trials := make([]Trial, len(one.runs))
	for v, run := range one.runs {
		trial := &trials[v]
		*trial = common
		if trial.Variant, trial.Graders, trial.templates = s.variants[v].Name, unbound, templates; v < len(trials)-1 {
			trial.Graders = slices.Clone(unbound)
		}
		var model string
		if run != nil {
			if trial.Spec = s.specFor(run, one.row); trial.Spec != nil {
				model = trial.Spec.Model
			}
		}
		for g, template := range templates {
			template.bind(&trial.Graders[g], model, one.row)
		}
		s.addNeeds(trial)
	}
	return trials
}

func (s *Suite) addNeeds(trial *Trial) {
	trial.Declared = trial.GraderNeeds() | s.needsOfAll | s.needsByID[trial.CaseID]
	if trial.Needs = trial.Declared; len(s.Variants) > 0 || len(s.Prices) > 0 || s.options.MeasureUsage {
		trial.Needs |= records.NeedUsage
	}
	for _, grader := range trial.Graders {
		if reader, reads := grader.Check.(graders.ArgumentReader); reads {
			trial.ToolArguments = trial.ToolArguments.Union(reader.Arguments())
		}
	}
	if len(trial.ToolArguments) > 0 && trial.Spec != nil {
		spec := *trial.Spec
		spec.Env = slices.DeleteFunc(slices.Clone(spec.Env), func(own api.EnvVar) bool { return own.Name == api.EnvToolArguments })
		spec.Env = append(spec.Env, api.EnvVar{Name: api.EnvToolArguments, Value: new(string(jsonx.Must(trial.ToolArguments))), Literal: true})
		trial.Spec = &spec
	}
}
