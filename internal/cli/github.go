package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/report"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/suites"
)

func onGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// showRunOnGitHub annotates the suite's file, and adds the report to the job's summary.
func showRunOnGitHub(out io.Writer, suite *suites.Suite, r *report.Report) error {
	places := report.Places{File: inWorkspace(suite.Path), Case: suite.LineOf}
	for _, assertion := range suite.Assertions {
		places.Assertions = append(places.Assertions, assertion.Line)
	}
	return showOnGitHub(out, r.Annotations(places), r.Markdown())
}

// showMistakeOnGitHub does the same for what kept a suite from running.
func showMistakeOnGitHub(out io.Writer, mistake error) error {
	return showOnGitHub(out, mistakeAnnotations(mistake), report.MistakeMarkdown(mistake))
}

func mistakeAnnotations(err error) (all []report.Annotation) {
	const title = "kontext-eval"
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			all = append(all, mistakeAnnotations(part)...)
		}
		return all
	}
	problems, placed := errors.AsType[strictyaml.Problems](err)
	if !placed {
		return []report.Annotation{{Title: title, Message: strings.Split(err.Error(), "\n")}}
	}
	for _, p := range problems {
		all = append(all, report.Annotation{File: inWorkspace(p.Path), Line: p.Line, Column: p.Column, Title: title, Message: []string{p.Message}})
	}
	return all
}

func showOnGitHub(out io.Writer, annotations []report.Annotation, markdown []byte) error {
	_, _ = out.Write(report.Commands(annotations))
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return fmt.Errorf("write the job summary: %w", err)
	}
	_, err = file.Write(markdown)
	return errors.Join(err, file.Close())
}

// inWorkspace returns a file's path as GitHub knows it.
func inWorkspace(path string) string {
	absolute, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}
