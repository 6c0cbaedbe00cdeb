// Package outputs checks, before any work is done, that its results can be written.
package outputs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/records"
)

// place is a file that a run reads or writes.
type place struct{ role, given, resolved string }

// File is an output.
type File struct {
	Role, Path string
	// Records is set if the file is meant to hold records.
	Records bool
}

// ByRole returns a File for each path, in the order of their roles.
func ByRole(paths map[string]string) (files []File) {
	for _, role := range slices.Sorted(maps.Keys(paths)) {
		files = append(files, File{Role: role, Path: paths[role]})
	}
	return files
}

// Check makes sure, changing nothing, that each output can be written and would
// destroy neither an input, nor another output, nor records.
func Check(inputs []string, files []File) error {
	var taken []place
	for _, input := range inputs {
		taken = append(taken, place{"an input", input, Resolve(input)})
	}
	for _, file := range files {
		output := place{file.Role, file.Path, Resolve(file.Path)}
		err := output.checkAgainst(taken)
		if err == nil && !file.Records && holdsRecords(output.resolved) {
			err = errors.New("the file holds records, which would be lost")
		}
		if err != nil {
			return fmt.Errorf("cannot write %s to %s: %w", output.role, output.given, err)
		}
		taken = append(taken, output)
	}
	return nil
}

func (p place) checkAgainst(others []place) error {
	if os.IsPathSeparator(p.given[len(p.given)-1]) {
		return errors.New("it names a folder, not a file")
	}
	if p.given == "-" {
		return errors.New("it must be a file, not standard output")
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
	case info.Mode()&0o111 != 0 && !holdsOutput(path):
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

// Resolve returns the absolute path, without links, of a file that need not exist.
func Resolve(path string) string {
	path, _ = filepath.Abs(path)
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		return linked
	}
	folder := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || folder == path {
		return path
	}
	folder = Resolve(folder)
	link, err := os.Readlink(path)
	switch {
	case err != nil:
		return filepath.Join(folder, filepath.Base(path))
	case filepath.IsAbs(link):
		return Resolve(link)
	}
	return Resolve(filepath.Join(folder, link))
}

func holdsRecords(path string) bool {
	return bytes.Contains(start(path), []byte(`"kind":"`+records.Kind+`"`))
}

// holdsOutput is for the file systems on which every file looks executable.
func holdsOutput(path string) bool {
	head := start(path)
	return len(head) == 0 || bytes.ContainsAny(head[:1], "{<") || bytes.HasPrefix(head, []byte("## "))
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
