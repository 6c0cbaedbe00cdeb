package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/outputs"
	"github.com/kontext-eval/kontext-eval/internal/report"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
)

// formats are the reports, by their flags.
var formats = []struct {
	flag, usage string
	render      func(*report.Report) []byte
}{
	{"junit", "write JUnit XML to `FILE`", (*report.Report).JUnit},
	{"markdown", "write a report for a pull request to `FILE`", (*report.Report).Markdown},
	{"html", "write a page that stands alone to `FILE`", (*report.Report).HTML},
}

func reportFlags() (flags []cli.Flag) {
	for _, format := range formats {
		flags = append(flags, &cli.StringFlag{Name: format.flag, Usage: format.usage})
	}
	return flags
}

// reportPaths returns the reports that were asked for, by what they are.
func reportPaths(c *cli.Context) (paths map[string]string, err error) {
	paths = map[string]string{}
	for _, format := range formats {
		if err = cmp.Or(err, notBlank(c, format.flag)); c.IsSet(format.flag) {
			paths["the "+format.flag+" report"] = c.String(format.flag)
		}
	}
	return paths, err
}

func writeReports(c *cli.Context, r *report.Report) (err error) {
	for _, format := range formats {
		if !c.IsSet(format.flag) {
			continue
		}
		path := outputs.Resolve(c.String(format.flag))
		if failure := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), maybe.WriteFile(path, format.render(r), 0o644)); failure != nil {
			err = errors.Join(err, fmt.Errorf("write the %s report: %w", format.flag, failure))
		} else {
			printLines(c.App.Writer, "Wrote "+c.String(format.flag))
		}
	}
	return err
}

func onGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// reportRun writes a finished run's reports from its file of records.
func reportRun(c *cli.Context, config runner.Config, outcome *runner.Outcome) error {
	if len(config.OtherOutputs) == 0 && !onGitHub() {
		return nil
	}
	r, err := report.Load(config.Suite.Selects, outcome.RecordPath)
	if err != nil {
		return err
	}
	r.Conclude(*outcome.Summary)
	r.Baseline = outcome.Baseline
	if onGitHub() {
		file, _ := filepath.Abs(config.Suite.Path)
		if inWorkspace, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), file); err == nil {
			file = inWorkspace
		} else {
			file = config.Suite.Path
		}
		_, _ = c.App.Writer.Write(r.Annotations(filepath.ToSlash(file), config.Suite.LineOf))
	}
	return errors.Join(writeReports(c, r), addToJobSummary(r))
}

func addToJobSummary(r *report.Report) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if !onGitHub() || path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return fmt.Errorf("write the job summary: %w", err)
	}
	_, err = file.Write(r.Markdown())
	return errors.Join(err, file.Close())
}

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "write JUnit, Markdown or HTML from saved records", ArgsUsage: "RECORDS...",
		Flags: append(reportFlags(),
			&cli.StringFlag{Name: "summary", Usage: "take the assertions and gates from `FILE`", DefaultText: "the one beside the records"},
			&cli.StringFlag{Name: "baseline", Usage: "show what changed since the records in `FILE`"}),
		Action: reportSaved,
	}
}

func reportSaved(c *cli.Context) error {
	paths, err := reportPaths(c)
	if err = cmp.Or(err, notBlank(c, "summary", "baseline")); err != nil {
		return err
	}
	if !c.Args().Present() || len(paths) == 0 {
		return errors.New("kontext-eval report takes files of records and at least one of --junit, --markdown and --html")
	}
	summary, summaryPath, err := savedSummary(c)
	var files []outputs.File
	for _, role := range slices.Sorted(maps.Keys(paths)) {
		files = append(files, outputs.File{Role: role, Path: paths[role]})
	}
	if err = cmp.Or(err, outputs.Check(slices.DeleteFunc(append(c.Args().Slice(), summaryPath, c.String("baseline")), textx.Blank), files)); err != nil {
		return err
	}
	r, err := report.Load(func(_, _ string) bool { return true }, c.Args().Slice()...)
	switch {
	case err != nil:
		return err
	case summary != nil:
		r.Conclude(*summary)
	case r.Summary.Total == 0:
		return fmt.Errorf("%s %w", c.Args().First(), compare.ErrNoRecords)
	}
	if c.IsSet("baseline") {
		if err := r.CompareWith(c.String("baseline")); err != nil {
			return err
		}
	}
	return errors.Join(writeReports(c, r), addToJobSummary(r))
}

// savedSummary returns nil if none is named, and none lies beside the only file of records.
func savedSummary(c *cli.Context) (summary *records.Summary, path string, err error) {
	first := c.Args().First()
	path = cmp.Or(c.String("summary"), strings.TrimSuffix(first, filepath.Ext(first))+".summary.json")
	data, err := os.ReadFile(path)
	switch {
	case !c.IsSet("summary") && (c.NArg() > 1 || errors.Is(err, fs.ErrNotExist)):
		return nil, "", nil
	case err != nil:
		return nil, "", err
	case jsonx.Decode(data, &summary) != nil || summary == nil || summary.APIVersion != records.Version || summary.RecordPath == "":
		return nil, "", fmt.Errorf("%s is no summary of a run", path)
	}
	return summary, path, nil
}
