package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/outputs"
	"github.com/kontext-eval/kontext-eval/internal/report"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
)

type format struct {
	flag, usage string
	render      func(*report.Report) []byte
}

// formats are the reports, by their flags.
var formats = []format{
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

func wantsReports(c *cli.Context) bool {
	return slices.ContainsFunc(formats, func(f format) bool { return c.IsSet(f.flag) })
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

// reportRun writes a finished run's reports from its file of records.
func reportRun(c *cli.Context, config runner.Config, outcome *runner.Outcome) error {
	if !wantsReports(c) && !onGitHub() {
		return nil
	}
	r, err := report.Load(config.Suite.Selects, outcome.RecordPath)
	if err != nil {
		return err
	}
	r.Conclude(*outcome.Summary)
	r.Baseline = outcome.Baseline
	if onGitHub() {
		err = showRunOnGitHub(c.App.Writer, config.Suite, r)
	}
	return errors.Join(err, writeReports(c, r))
}

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "write JUnit, Markdown or HTML from saved records", ArgsUsage: "RECORDS...",
		Flags: append(reportFlags(),
			&cli.StringFlag{Name: "summary", Usage: "take the assertions and gates from `FILE`", DefaultText: "the one beside the records, or in " + runner.DefaultFolder},
			&cli.StringFlag{Name: "baseline", Usage: "show what changed since the records in `FILE`"}),
		Action: reportSaved,
	}
}

func reportSaved(c *cli.Context) error {
	paths, err := reportPaths(c)
	if err = cmp.Or(err, notBlank(c, "summary", "baseline")); err != nil {
		return err
	}
	if !c.Args().Present() || !wantsReports(c) {
		return errors.New("kontext-eval report takes files of records and at least one of --junit, --markdown and --html")
	}
	r, summaryPath, err := loadSaved(c)
	if err = cmp.Or(err, outputs.Check(slices.DeleteFunc(append(c.Args().Slice(), summaryPath, c.String("baseline")), textx.Blank), outputs.ByRole(paths))); err != nil {
		return err
	}
	if c.IsSet("baseline") {
		if err := r.CompareWith(c.String("baseline")); err != nil {
			return err
		}
	}
	if r.Doubt != "" {
		printLines(c.App.ErrWriter, "The reports cannot say that the run passed: "+r.Doubt+". Name the run's own with --summary FILE.")
	}
	return writeReports(c, r)
}

// loadSaved returns the report of the records, concluded by their summary if there is one.
func loadSaved(c *cli.Context) (r *report.Report, summaryPath string, err error) {
	if r, err = report.Load(suites.Selector(suites.Options{}), c.Args().Slice()...); err != nil {
		return nil, "", err
	}
	summary, summaryPath, err := findSummary(c, r)
	described := summary != nil && r.Describes(summary)
	switch {
	case err != nil:
		return nil, "", err
	case !described && r.Summary.Total == 0:
		return nil, "", fmt.Errorf("%s %w", c.Args().First(), compare.ErrNoRecords)
	case summary == nil:
		return r, "", nil
	case !described:
		r.Doubt = "the summary is not that of these records"
		return r, summaryPath, nil
	}
	if summary.CaseFilter != nil || summary.VariantFilter != nil || summary.Shard != "" {
		shard, _ := suites.ParseShard(summary.Shard) // zero if there is none
		selects := suites.Selector(suites.Options{Cases: summary.CaseFilter, Variants: summary.VariantFilter, Shard: shard})
		if r, err = report.Load(selects, c.Args().Slice()...); err != nil {
			return nil, "", err
		}
	}
	r.Conclude(*summary)
	return r, summaryPath, nil
}

// findSummary returns the one that is named. For one file of records it takes the latest of
// those beside that and in the default folder. Only one that is named or beside may be another run's.
func findSummary(c *cli.Context, r *report.Report) (summary *records.Summary, path string, err error) {
	if c.IsSet("summary") {
		summary, err = readSummary(c.String("summary"))
		return summary, c.String("summary"), err
	}
	if c.NArg() > 1 {
		return nil, "", nil
	}
	file := c.Args().First()
	path = strings.TrimSuffix(file, filepath.Ext(file)) + runner.SummarySuffix
	if summary, err = readSummary(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, path, err
	}
	others, _ := filepath.Glob(filepath.Join(runner.DefaultFolder, "*"+runner.SummarySuffix))
	for _, otherPath := range others {
		// The same records may have been graded under other gates, into another file.
		other, err := readSummary(otherPath)
		if err == nil && r.Describes(other) && outputs.Resolve(other.RecordPath) == outputs.Resolve(file) &&
			(summary == nil || !r.Describes(summary) || other.CompletedAt.After(summary.CompletedAt)) {
			summary, path = other, otherPath
		}
	}
	return summary, path, nil
}

func readSummary(path string) (summary *records.Summary, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || jsonx.Decode(data, &summary) != nil || summary == nil || summary.APIVersion != records.Version || summary.RecordPath == "" {
		return nil, fmt.Errorf("%s is no summary of a run", path)
	}
	return summary, nil
}
