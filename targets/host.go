package targets

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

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

// Settings stands for the variables in a fingerprint.
func (p Passed) Settings() (text string) {
	for _, name := range p.names() {
		text += secrets.Setting(name, p[name])
	}
	return text
}
