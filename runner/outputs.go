package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// DefaultFolder holds the outputs for which no path is given.
const DefaultFolder = "eval-results"

func (c *Config) defaultPaths() {
	stem := filepath.Join(DefaultFolder, textx.SafeName(c.Suite.Name))
	c.RecordsPath = cmp.Or(c.RecordsPath, stem+".jsonl")
	c.SummaryPath = cmp.Or(c.SummaryPath, stem+".summary.json")
}

// outputPaths have their links resolved, so that replacing a file keeps a link to it.
type outputPaths struct{ records, summary string }

func (p outputPaths) makeFolders() error {
	return errors.Join(os.MkdirAll(filepath.Dir(p.records), 0o755), os.MkdirAll(filepath.Dir(p.summary), 0o755))
}

// place is a file that a run reads or writes.
type place struct{ role, given, resolved string }

// checkOutputs makes sure, changing nothing, that each output can be written and
// would destroy neither an input nor another output.
func (c *Config) checkOutputs() (outputPaths, error) {
	journal := place{"the records", c.RecordsPath, resolve(c.RecordsPath)}
	summary := place{"the summary", c.SummaryPath, resolve(c.SummaryPath)}
	previous := place{"the earlier records", c.RecordsPath + records.PreviousSuffix, journal.resolved + records.PreviousSuffix}

	var taken []place
	for _, input := range c.Suite.Inputs() {
		taken = append(taken, place{"an input of the suite", input, resolve(input)})
	}
	for _, output := range []place{journal, previous, summary} {
		if err := output.checkAgainst(taken); err != nil {
			return outputPaths{}, fmt.Errorf("cannot write %s to %s: %w", output.role, output.given, err)
		}
		taken = append(taken, output)
	}
	if holdsRecords(summary.resolved) {
		return outputPaths{}, fmt.Errorf("cannot write the summary to %s: the file holds records, which would be lost", summary.given)
	}
	return outputPaths{journal.resolved, summary.resolved}, nil
}

func (p place) checkAgainst(others []place) error {
	if os.IsPathSeparator(p.given[len(p.given)-1]) {
		return errors.New("it names a folder, not a file")
	}
	info, _ := os.Stat(p.resolved)
	for _, other := range others {
		otherInfo, _ := os.Stat(other.resolved)
		switch {
		case p.resolved == other.resolved, os.SameFile(info, otherInfo):
			return fmt.Errorf("the same file is also %s", other.role)
		case isBelow(p.resolved, other.resolved), isBelow(other.resolved, p.resolved):
			return fmt.Errorf("its path collides with %s, %s", other.role, other.given)
		}
	}
	err := checkWritable(p.resolved)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return err
}

func isBelow(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}

// checkWritable tries the file, if it exists, and the nearest folder that does.
func checkWritable(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Mode()&0o111 != 0 && !holdsJSON(path):
		return errors.New("it is a program")
	default:
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_ = file.Close()
	}
	folder := filepath.Dir(path)
	for !exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	probe, err := os.CreateTemp(folder, ".kontext-eval-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// resolve returns the absolute path, without links, of a file that need not exist.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		return linked
	}
	folder := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || folder == path {
		return path
	}
	folder = resolve(folder)
	link, err := os.Readlink(path)
	switch {
	case err != nil:
		return filepath.Join(folder, filepath.Base(path))
	case filepath.IsAbs(link):
		return resolve(link)
	}
	return resolve(filepath.Join(folder, link))
}

func holdsRecords(path string) bool {
	return bytes.Contains(start(path), []byte(`"kind":"`+records.Kind+`"`))
}

// holdsJSON is for the file systems on which every file looks executable.
func holdsJSON(path string) bool {
	head := start(path)
	return len(head) == 0 || head[0] == '{'
}

func start(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return head
}
