package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// use says what a saved record is still good for.
type use int

const (
	// useless is the record of an outage or of another run than the trial's.
	useless use = iota
	// judgeAgain has the trial's answer and grades, and not the judgement that it needs.
	judgeAgain
	// stands is the trial's result.
	stands
)

func (r *run) useOf(saved *records.Record, trial *suites.Trial) use {
	if saved == nil || saved.InfrastructureError ||
		saved.DurationMillis > trial.Timeout.Milliseconds() && saved.TerminalPhase != api.PhaseBudgetExceeded {
		return useless
	}
	now, before := r.fingerprints.of(trial), saved.Fingerprints
	if now == before && (saved.Judge == nil || saved.Judge.Error == "") {
		return stands
	}
	if before.Rubric, before.JudgeCommand = now.Rubric, now.JudgeCommand; now != before {
		return useless
	}
	unjudged := *saved
	unjudged.Reopen()
	if _, err := r.forJudges(saved); err != nil && r.judges(trial) && unjudged.Verdict() == records.Passed {
		return useless
	}
	return judgeAgain
}

// checkRepeats keeps a forgotten flag from dropping paid records.
func (r *run) checkRepeats() error {
	if most := r.shelf.MaxRepeat; most > r.Suite.MaxRepeats() && !r.Suite.RepeatsAreForced() {
		return fmt.Errorf("the records have more repeats than the suite; add --repeats %d, or a lower number to leave some out", most)
	}
	return nil
}

// shelveForResume reads the records to continue from.
func (r *run) shelveForResume() (err error) {
	if r.shelf, err = records.Shelve(r.Suite.Name, r.paths.records); err == nil {
		err = r.shelf.AddPending(r.paths.records)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot resume: %w", err)
	case r.shelf.JudgedByCommand && r.Judge == nil:
		return errors.New("cannot resume: the records were judged by a command; pass --judge-command")
	}
	return r.checkRepeats()
}

// takeUp returns what an earlier run left of a trial that needs no agent: a
// confirming rerun, or an answer for its judge.
func (r *run) takeUp(ctx context.Context, trial *suites.Trial, confirming bool) (Result, error) {
	saved, err := r.shelf.Take(trial.Identity(), confirming)
	use := r.useOf(saved, trial)
	if use == useless {
		return Result{}, err
	}
	if r.label(saved, trial); use == stands {
		return Result{Trial: trial, Record: saved, Resumed: true}, nil
	}
	saved.Reopen()
	saved.Fingerprints = r.fingerprints.of(trial)
	r.spending.addSaved(saved)
	r.judge(ctx, trial, saved)
	saved.Pass = saved.Verdict() == records.Passed
	return Result{Trial: trial, Record: saved}, nil
}

// resume rewrites the journal with the records that stand, and says which of the
// suite's trials those are. Records that a filter leaves out stay, uncounted.
func (r *run) resume(ctx context.Context) (done []bool, err error) {
	if !r.Resume {
		return nil, nil
	}
	found, s := r.shelf.Len(), &sorting{run: r, reusable: map[records.Key]bool{}, changed: map[string]bool{}}
	err = r.journal.Rewrite(func(keep, setAside records.Sink) (dropped bool, _ error) {
		for trial, err := range r.Suite.Trials() {
			if err = errors.Join(err, ctx.Err()); err == nil {
				err = errors.Join(s.sortTrial(trial, keep), s.sortReruns(trial))
			}
			if err != nil {
				return false, err
			}
		}
		err := s.sortRest(keep, setAside)
		return s.dropped, err
	})
	if err != nil {
		return nil, fmt.Errorf("resume: %w", err)
	}
	if r.Observer != nil {
		note := fmt.Sprintf("Resuming: kept %d of the %s in %s", r.summary.Resumed, textx.Count(found, "record"), r.RecordsPath)
		if len(s.changed) > 0 {
			note += "; changed since: " + strings.Join(slices.Sorted(maps.Keys(s.changed)), ", ")
		}
		r.Observer.Note(note)
	}
	return s.done, nil
}

// sorting is what resume has decided so far about the saved records.
type sorting struct {
	*run
	done []bool
	// reusable has the records that the run may still take up.
	reusable map[records.Key]bool
	// changed has the names of the fingerprints that keep a record from standing.
	changed map[string]bool
	// dropped is set if a record, or a judge's verdict, will not be in the finished file.
	dropped bool
}

func (s *sorting) sortTrial(trial *suites.Trial, keep records.Sink) error {
	saved, err := s.shelf.Look(trial.Identity(), false)
	use := s.useOf(saved, trial)
	s.done = append(s.done, use == stands)
	switch {
	case use == stands:
		return s.keepSaved(saved, trial, keep)
	case use == judgeAgain:
		s.reusable[saved.Key()] = true
		s.dropped = s.dropped || saved.Judge != nil && saved.Judge.Error == ""
	case saved != nil:
		s.noteChanges(saved.Fingerprints, s.fingerprints.of(trial))
	}
	return err
}

func (s *sorting) sortReruns(trial *suites.Trial) error {
	for rerun := range s.savedReruns(trial) {
		saved, err := s.shelf.Look(rerun.Identity(), true)
		if err != nil {
			return err
		}
		if use := s.useOf(saved, rerun); use != useless {
			s.reusable[saved.Key()] = true
			s.dropped = s.dropped || use == judgeAgain
		}
	}
	return nil
}

func (s *sorting) sortRest(keep, setAside records.Sink) error {
	for saved, err := range s.shelf.Rest {
		switch {
		case err != nil:
		case !s.Suite.Selects(saved.CaseID, saved.Variant):
			s.summary.RecordsDigest.Add(saved)
			err = keep(saved)
		case s.reusable[saved.Key()]:
			err = setAside(saved)
		default:
			s.dropped = true
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteChanges goes through JSON for the names that the records give their fingerprints.
func (s *sorting) noteChanges(saved, current records.Fingerprints) {
	before, now := gjson.ParseBytes(jsonx.Must(saved)).Map(), gjson.ParseBytes(jsonx.Must(current)).Map()
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)) {
		if before[name].Str != now[name].Str {
			s.changed[name] = true
		}
	}
}

func (r *run) keepSaved(saved *records.Record, trial *suites.Trial, keep records.Sink) error {
	r.shelf.Remove(trial.Identity(), false)
	r.label(saved, trial)
	r.spending.addSaved(saved)
	r.summary.Resumed++
	r.count(Result{Trial: trial, Record: saved, Resumed: true})
	return keep(saved)
}
