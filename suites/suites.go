// Package suites loads suite files, reports all their mistakes at once, and
// expands their cases into trials.
package suites

import (
	"iter"
	"reflect"
	"slices"

	"github.com/kontext-eval/kontext-eval/assertions"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

// Options change how a suite is loaded. The zero value takes it as it is written.
type Options struct {
	// Namespace replaces the suite's.
	Namespace string
	// RuntimeImage replaces every case's image.
	RuntimeImage string
	// Cases keeps only the cases whose ids match one of these patterns, in which
	// * stands for any text and ? for any character.
	Cases []string
	// Graders adds kinds of grader to the built-in ones.
	Graders []graders.Kind
}

// Suite is a loaded suite. Its paths are relative to the working directory.
type Suite struct {
	Name string
	Path string
	// Namespace is that of all the runs.
	Namespace string
	// Target is the suite's spec.target with its defaults; NamesTarget says
	// whether the suite has one.
	Target      TargetSpec
	NamesTarget bool
	Fixtures    []string
	Assertions  []assertions.Assertion
	// SkippedAssertions counts those whose cases Options.Cases left out.
	SkippedAssertions int
	// Markers lists the distinct markers of all assertions.
	Markers []string
	// Credentials lists the values in the cases' env that look like keys.
	Credentials []string

	file  *strictyaml.File
	cases []*suiteCase
}

// Trial is one run of one case, with the checks on it.
type Trial struct {
	// Request.Needs is the union of what the graders and the assertions declare.
	targets.Request
	Description string
	// Line is where the case starts in the suite file.
	Line    int
	Graders []graders.Grader
}

// GraderNeeds returns the part of the needs that the trial's own graders declare.
func (t *Trial) GraderNeeds() (needs records.Needs) {
	for _, grader := range t.Graders {
		needs |= grader.Needs()
	}
	return needs
}

// suiteCase is a case with the places that its parts came from.
type suiteCase struct {
	trial       Trial
	node        strictyaml.Node
	graderNodes []strictyaml.Node
	// runnable is false if the agentRun has mistakes; a target would add only noise.
	runnable bool
}

// Len returns the number of trials.
func (s *Suite) Len() int { return len(s.cases) }

// Inputs returns the files that the suite is made of.
func (s *Suite) Inputs() []string { return append([]string{s.Path}, s.Fixtures...) }

// Trials yields the trials in the order in which they should start.
func (s *Suite) Trials() iter.Seq2[*Trial, error] {
	return func(yield func(*Trial, error) bool) {
		for _, c := range s.cases {
			if !yield(&c.trial, nil) {
				return
			}
		}
	}
}

// Check returns every mistake in the suite: those that Load found, and the
// trials that target cannot run or cannot supply the needs of.
func (s *Suite) Check(target targets.Target) error {
	for _, c := range s.cases {
		if c.runnable {
			reportFaults(c.node.Get("agentRun"), target.Admit(&c.trial.Request))
		}
		for i, grader := range c.trial.Graders {
			if missing := grader.Needs() &^ target.Supplies(); missing != 0 {
				c.graderNodes[i].Errorf("grader %s needs %v, which target %v cannot supply", grader.Type, missing, target)
			}
		}
		if missing := c.trial.Needs &^ c.trial.GraderNeeds() &^ target.Supplies(); missing != 0 {
			c.node.Errorf("an assertion over this case needs %v, which target %v cannot supply", missing, target)
		}
	}
	return s.file.Err()
}

// HasScript reports whether a case runs a command without an image, which only
// this machine can.
func (s *Suite) HasScript() bool {
	return slices.ContainsFunc(s.cases, func(c *suiteCase) bool { return c.trial.Spec != nil && c.trial.Spec.Runtime.IsScript() })
}

// TargetTypes lists the values of spec.target.type.
func TargetTypes() []string { return strictyaml.Fields(reflect.TypeFor[TargetSpec]())[0].Enum }
