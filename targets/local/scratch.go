package local

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/kontext-eval/kontext-eval/internal/filelock"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// scratch holds the temporary folders of one invocation. Every process that a
// run starts has one of their paths, and so the tag, in its environment.
type scratch struct {
	tag string
	// wanted is set if a run will start processes.
	wanted bool

	once sync.Once
	root string
	// owner is locked for as long as this process lives.
	owner *os.File
	err   error
}

// folder makes a new folder that only this user can enter.
func (s *scratch) folder() (string, error) {
	s.once.Do(func() {
		var temp string
		if temp, s.err = filepath.Abs(os.TempDir()); s.err == nil {
			s.root, s.err = os.MkdirTemp(temp, s.tag+"-")
		}
		if s.err == nil {
			s.owner, s.err = os.Create(filepath.Join(s.root, ownerName))
		}
		if s.err == nil && filelock.Take(s.owner) {
			_, s.err = s.owner.WriteString(s.tag)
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
	_ = s.owner.Close()
	return removeAll(s.root)
}

const (
	scratchPrefix = "kontext-eval-"
	ownerName     = "owner"
)

var scratchName = regexp.MustCompile(`^(` + scratchPrefix + `[a-z2-7]{10})-\d+$`)

// sweepAbandoned clears up after invocations that were killed: those that have
// written their tag under a lock that is now free.
func sweepAbandoned() {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPrefix+"*", ownerName))
	for _, path := range paths {
		root := filepath.Dir(path)
		name := scratchName.FindStringSubmatch(filepath.Base(root))
		if info, err := os.Lstat(root); err != nil || name == nil || info.Mode() != fs.ModeDir|0o700 {
			continue
		}
		if tag, _ := os.ReadFile(path); string(tag) != name[1] {
			continue
		}
		if owner, err := os.Open(path); err == nil {
			if filelock.Take(owner) {
				process.KillStrays(name[1])
				_ = removeAll(root) // the next run tries again
			}
			_ = owner.Close()
		}
	}
}

func removeAll(root string) error {
	// Tools such as Go's module cache leave folders that are read-only.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}
