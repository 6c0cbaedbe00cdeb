// Package scratch makes sure that an invocation leaves no folder or process behind,
// at the latest when the next one starts.
package scratch

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/kontext-eval/kontext-eval/internal/filelock"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// Space holds temporary folders, and owns the processes that have its tag in their
// environment: by Variable, or by the path of one of its folders.
type Space struct {
	tag string

	once sync.Once
	root string
	// owner is locked for as long as this process lives.
	owner *os.File
	err   error
}

// New returns a Space that has made nothing yet.
func New() *Space { return &Space{tag: scratchPrefix + strings.ToLower(rand.Text()[:10])} }

// Variable is an entry for the environment of a process.
func (s *Space) Variable() string { return "KONTEXT_EVAL_INVOCATION=" + s.tag }

// Claim must come before a process starts. It clears up after invocations that were killed.
func (s *Space) Claim() error {
	s.once.Do(func() {
		sweepAbandoned()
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
	return s.err
}

// Folder makes a new folder that only this user can enter.
func (s *Space) Folder() (string, error) {
	if err := s.Claim(); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.root, "run-")
}

// Close kills the processes and removes the folders that are left.
func (s *Space) Close() error {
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
