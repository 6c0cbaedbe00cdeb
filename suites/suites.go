// Package suites loads suite files, reports all their mistakes at once, and
// expands their cases into trials.
package suites

import (
	"iter"
	"reflect"
	"slices"

	"github.com/kontext-eval/kontext-eval/api"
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
	// Variants keeps only the variants with these names.
	Variants []string
	// Repeats replaces every case's number of repeats.
	Repeats int
	// Shard keeps one part of the cases, and skips the assertions.
	Shard Shard
	// MeasureUsage collects every trial's usage, as a spending cap needs.
	MeasureUsage bool
	// HasJudge says that the runner brings a judge for the rubrics.
	HasJudge bool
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
	// Variants lists the selected variants. It is empty for a suite without any.
	Variants   []Variant
	Judge      *JudgeSpec
	Prices     map[string]Price
	Gate       *Gate
	Shard      Shard
	Assertions []assertions.Assertion
	// SkippedAssertions counts those that a filter or a shard left out.
	SkippedAssertions int
	// Markers lists the distinct markers of all assertions.
	Markers []string
	// Credentials lists the values in the cases' env that look like keys.
	Credentials []string

	file     *strictyaml.File
	options  Options
	defaults defaults
	variants []variantSpec
	cases    []*suiteCase
	filter   caseFilter
	size     int
	// unsound is set if Load found a mistake.
	unsound bool
	// The needs of the assertions over all cases, and over some.
	needsOfAll records.Needs
	needsByID  map[string]records.Needs
}

// Variant is one way to run every case.
type Variant struct {
	Name string
	// Index is its place among all of the suite's variants.
	Index int
	// Target is nil unless the variant has its own.
	Target *TargetSpec
}

// Trial is one run of one case, with the checks on it.
type Trial struct {
	// Request.Needs is the union of what the graders and the assertions declare.
	targets.Request
	Description string
	// Line is where the case starts in the suite file.
	Line int
	// Dataset and Row are set for a case from a dataset.
	Dataset string
	Row     int
	// Repeats is how many trials the case has in each variant.
	Repeats int
	Graders []graders.Grader
	// Rubric is empty unless a judge is to apply one.
	Rubric string

	// Declared is Needs without the usage that only comparisons, prices and caps ask for.
	Declared records.Needs

	templates []*graderTemplate
}

// GraderNeeds returns the part of the needs that the trial's own graders declare.
func (t *Trial) GraderNeeds() (needs records.Needs) {
	for _, grader := range t.Graders {
		needs |= grader.Needs()
	}
	return needs
}

// Identity returns what tells the trial from the suite's others.
func (t *Trial) Identity() records.Identity {
	return records.Identity{CaseID: t.CaseID, Variant: t.Variant, Repeat: t.Repeat}
}

// Len returns the number of trials.
func (s *Suite) Len() int { return s.size }

// MaxRepeats returns the most repeats that a case has.
func (s *Suite) MaxRepeats() (most int) {
	for _, c := range s.cases {
		most = max(most, c.repeats)
	}
	return most
}

// RepeatsAreForced reports whether Options.Repeats replaced the suite's own.
func (s *Suite) RepeatsAreForced() bool { return s.options.Repeats > 0 }

// LineOf returns the line on which a case starts, or 0.
func (s *Suite) LineOf(id string) int {
	for one := range s.selected(s.cases) {
		if one.name == id {
			return one.node.Line()
		}
	}
	return 0
}

// Text returns the suite's file as it was read.
func (s *Suite) Text() []byte { return s.file.Bytes() }

// Inputs returns the files that the suite is made of.
func (s *Suite) Inputs() []string {
	inputs := append([]string{s.Path}, s.Fixtures...)
	for _, c := range s.cases {
		if c.data != nil {
			inputs = append(inputs, c.data.Path)
		}
	}
	return inputs
}

// Trials yields the trials in the order in which they should start: one repeat of
// everything after another, with the variants of a case side by side and taking
// turns to go first. Drift at a provider then hits them all alike. It reads the
// datasets anew, and must not be ranged over by two goroutines at once.
func (s *Suite) Trials() iter.Seq2[*Trial, error] {
	return func(yield func(*Trial, error) bool) {
		known := s.file.Mistakes() // a target's, which do not keep the trials from being listed
		// A few rows of a large dataset are not looked for again in each repeat.
		const maxRemembered = 1000
		var remembered []instance
		for repeat, cases := 1, slices.Clone(s.cases); len(cases) > 0 && !s.unsound; repeat++ {
			turn, round := repeat-1, s.selected(cases)
			if repeat > 1 && len(remembered) <= maxRemembered {
				round = slices.Values(remembered)
			}
			remembered = nil
			for one := range round {
				if one.repeats > repeat && len(remembered) <= maxRemembered {
					remembered = append(remembered, one)
				}
				trials := s.trials(one)
				if s.file.Mistakes() > known {
					break
				}
				for v := range trials {
					trial := &trials[(v+turn)%len(trials)]
					if trial.Repeat = repeat; !yield(trial, nil) {
						return
					}
				}
				turn++
			}
			if s.file.Mistakes() > known {
				break
			}
			cases = slices.DeleteFunc(cases, func(c *suiteCase) bool { return c.repeats == repeat })
		}
		if s.unsound || s.file.Mistakes() > known {
			yield(nil, s.file.Err())
		}
	}
}

func (s *Suite) selected(cases []*suiteCase) iter.Seq[instance] {
	return func(yield func(instance) bool) {
		for _, c := range cases {
			for one := range c.instances {
				if s.file.Saturated() || s.selects(one.name) && !yield(one) {
					return
				}
			}
		}
	}
}

// Check returns every mistake in the suite: those that Load found, the trials
// that target cannot run or cannot supply the needs of, and what more returns.
func (s *Suite) Check(target targets.Target, more ...func(*Trial) api.Faults) error {
	for one := range s.selected(s.cases) {
		trials := s.trials(one)
		for v := range trials {
			trial, target := &trials[v], targets.For(target, trials[v].Variant)
			if trial.Spec != nil {
				reportFaults(one.at(one.runs[v].node), target.Admit(&trial.Request))
				for _, check := range more {
					reportFaults(one.at(one.runs[v].node), check(trial))
				}
			}
			for i, grader := range trial.Graders {
				if missing := grader.Needs() &^ target.Supplies(); missing != 0 {
					trial.templates[i].node.Errorf("grader %s needs %v, which target %v cannot supply", grader.Type, missing, target)
				}
			}
			if missing := trial.Declared &^ trial.GraderNeeds() &^ target.Supplies(); missing != 0 {
				one.node.Errorf("an assertion over this case needs %v, which target %v cannot supply", missing, target)
			}
		}
	}
	return s.file.Err()
}

// MayBeForCluster reports whether the suite could have been written for a runner
// that knows only clusters, and so says nothing of where it runs.
func (s *Suite) MayBeForCluster() bool {
	return !s.NamesTarget && len(s.Fixtures)+len(s.Variants) == 0 && !s.defaults.AgentRun.Exists() &&
		!slices.ContainsFunc(s.cases, func(c *suiteCase) bool {
			return c.data != nil || c.runs[0] != nil && c.runs[0].spec.Runtime.IsScript()
		})
}

// TargetTypes lists the values of spec.target.type.
func TargetTypes() []string { return strictyaml.Fields(reflect.TypeFor[TargetSpec]())[0].Enum }
