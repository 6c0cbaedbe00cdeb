package compare

import (
	"fmt"
	"maps"
)

// Run is what a baseline must know of the run that it is compared with.
type Run struct {
	// FirstVariant is empty for a run without variants.
	FirstVariant string
	// Selects reports whether the run's filters would take a case.
	Selects func(id, variant string) bool
	// Overlaps reports whether the baseline has one of the run's cases. It is nil
	// for a shard, which may hold new cases only.
	Overlaps func(baseline *Study) bool
}

// LoadBaseline reads the part of a file of records that a run is compared with.
func LoadBaseline(path string, run Run) (*Study, error) {
	baseline, err := Load(nil, path)
	if err != nil {
		return nil, fmt.Errorf("read the baseline: %w; to make one, run the suite on your main branch with --records %s", err, path)
	}
	baseline.align(run.FirstVariant)
	for variant, side := range baseline.sides {
		if maps.DeleteFunc(side.Cases, func(id string, _ *Case) bool { return !run.Selects(id, variant) }); len(side.Cases) == 0 {
			delete(baseline.sides, variant)
		}
	}
	if run.Overlaps != nil && !run.Overlaps(baseline) {
		return nil, fmt.Errorf("the baseline %s has no case in common with this run", path)
	}
	return baseline, nil
}

// BetweenFiles is Between for two files that a user put side by side. They are paired
// as a baseline and a run are, and also if each has one variant of its own.
func BetweenFiles(base, candidate *Study) *Report {
	if len(base.sides) == 1 && len(candidate.sides) == 1 && base.FirstVariant() != candidate.FirstVariant() {
		candidate.align("")
	}
	base.align(candidate.FirstVariant())
	return Between(base, candidate)
}

// align bridges a suite's gaining or losing its variants: if either the study or
// the other side has no variant, the study's only side takes the other's name.
func (s *Study) align(variant string) {
	if sides := s.Sides(); len(sides) == 1 && (variant == "" || sides[0].Variant == "") {
		sides[0].Variant, s.sides = variant, map[string]*Side{variant: sides[0]}
	}
}

// FirstVariant is empty for a study without variants.
func (s *Study) FirstVariant() string {
	if sides := s.Sides(); len(sides) > 0 {
		return sides[0].Variant
	}
	return ""
}

// Overlaps reports whether two studies have a case in common.
func (s *Study) Overlaps(other *Study) bool {
	for variant, side := range s.sides {
		for id := range side.Cases {
			if other.Case(id, variant) != nil {
				return true
			}
		}
	}
	return false
}
