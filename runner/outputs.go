package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kontext-eval/kontext-eval/internal/outputs"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// DefaultFolder holds the outputs for which no path is given.
const DefaultFolder = "eval-results"

// SummarySuffix ends the default name of a summary.
const SummarySuffix = ".summary.json"

func (c *Config) defaultPaths(suffix string) {
	if shard := c.Suite.Shard; shard.Count > 0 {
		suffix = fmt.Sprintf(".shard-%d-of-%d", shard.Index, shard.Count)
	}
	stem := filepath.Join(DefaultFolder, textx.SafeName(c.Suite.Name)+suffix)
	c.RecordsPath = cmp.Or(c.RecordsPath, stem+".jsonl")
	c.SummaryPath = cmp.Or(c.SummaryPath, stem+SummarySuffix)
}

// outputPaths have their links resolved, so that replacing a file keeps a link to it.
type outputPaths struct {
	records, summary string
	others           []string
	// all has the inputs too.
	all []string
}

func (p outputPaths) makeFolders() (err error) {
	for _, path := range append([]string{p.records, p.summary}, p.others...) {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755))
	}
	return err
}

// removeOthers keeps an earlier run's passing report from outliving a run that is killed.
func (p outputPaths) removeOthers() error {
	for _, path := range p.others {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *Config) checkOutputs(inputs []string) (outputPaths, error) {
	paths := outputPaths{records: outputs.Resolve(c.RecordsPath), summary: outputs.Resolve(c.SummaryPath)}
	files := []outputs.File{
		{Role: "the records", Path: c.RecordsPath, Records: true},
		{Role: "the earlier records", Path: paths.records + records.PreviousSuffix, Records: true},
		{Role: "the records set aside", Path: paths.records + records.PendingSuffix, Records: true},
		{Role: "the summary", Path: c.SummaryPath},
	}
	for _, other := range outputs.ByRole(c.OtherOutputs) {
		files, paths.others = append(files, other), append(paths.others, outputs.Resolve(other.Path))
	}
	paths.all = append([]string{paths.records, paths.records + records.PreviousSuffix, paths.summary}, paths.others...)
	for _, input := range inputs {
		paths.all = append(paths.all, outputs.Resolve(input))
	}
	return paths, outputs.Check(inputs, files)
}
