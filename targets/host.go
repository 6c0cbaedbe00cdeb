package targets

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
)

// Inherited returns all of this process's environment that a user's program gets unasked.
func Inherited() []string {
	return process.Inherit("PATH", "HOME", "USER", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "VIRTUAL_ENV", "CONDA_PREFIX")
}

// Passed holds the variables of this process that a suite passes on.
type Passed map[string]string

// Pass reads the named variables.
func Pass(names []string) Passed {
	passed := Passed{}
	for _, name := range names {
		passed[name] = os.Getenv(name)
	}
	return passed
}

func (p Passed) names() []string { return slices.Sorted(maps.Keys(p)) }

// Check reports those that are not set.
func (p Passed) Check() (err error) {
	for _, name := range p.names() {
		if _, set := os.LookupEnv(name); !set {
			err = errors.Join(err, fmt.Errorf("passEnv names %s, which is not set; it may be set to nothing", name))
		}
	}
	return err
}

// Credentials returns the values that are to be masked.
func (p Passed) Credentials() (values []string) {
	for _, name := range p.names() {
		if secrets.IsCredential(name, p[name]) {
			values = append(values, p[name])
		}
	}
	return values
}

// Settings spells out, for a fingerprint, those that are neither secret nor particular to a machine.
func (p Passed) Settings() (text string) {
	for _, name := range p.names() {
		if !secrets.IsCredential(name, p[name]) && !strings.HasSuffix(name, "PATH") && !strings.HasSuffix(name, "HOME") {
			text += "\x00" + name + "=" + p[name]
		}
	}
	return text
}

// Scripts digests the files that commands name, each once. It is safe for concurrent use.
type Scripts struct {
	digests sync.Map // argument to what digests it
}

// Digest covers each argument that is the relative path of a file of a script's size.
func (s *Scripts) Digest(folder string, arguments []string) (all string) {
	const maxScriptBytes = 1 << 20
	for _, argument := range arguments {
		digest, _ := s.digests.LoadOrStore(argument, sync.OnceValue(func() string {
			path := filepath.Join(folder, argument)
			if info, err := os.Stat(path); err != nil || filepath.IsAbs(argument) || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
				return ""
			}
			content, _ := os.ReadFile(path)
			return fmt.Sprintf("%x", sha256.Sum256(content))
		}))
		all += digest.(func() string)()
	}
	return all
}
