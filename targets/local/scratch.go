package local

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/kontext-eval/kontext-eval/internal/process"
)

// scratch holds the temporary folders of one invocation. Every process that a
// run starts has one of their paths, and so the tag, in its environment.
type scratch struct {
	tag string

	once sync.Once
	root string
	err  error
}

// folder makes a new folder that only this user can enter.
func (s *scratch) folder() (string, error) {
	s.once.Do(func() {
		var temp string
		if temp, s.err = filepath.Abs(os.TempDir()); s.err == nil {
			s.root, s.err = os.MkdirTemp(temp, s.tag+"-")
		}
	})
	if s.err != nil {
		return "", s.err
	}
	return os.MkdirTemp(s.root, "run-")
}

// remove deletes a run's folder. What resists is left for close.
func (*scratch) remove(folder string) { _ = os.RemoveAll(folder) }

func (s *scratch) close() error {
	if s.root == "" {
		return nil
	}
	process.KillStrays(s.tag)
	// Tools such as Go's module cache leave folders that are read-only.
	_ = filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(s.root)
}
