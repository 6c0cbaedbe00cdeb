package targets

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/records"
)

// ByVariant is a Target that gives each variant's trials to a target of its own.
// Variants may share one.
type ByVariant map[string]Target

// For returns the target that runs a variant's trials.
func For(target Target, variant string) Target {
	if several, ok := target.(ByVariant); ok {
		return several[variant]
	}
	return target
}

func (b ByVariant) distinct() (all []Target) {
	for _, variant := range slices.Sorted(maps.Keys(b)) {
		if !slices.Contains(all, b[variant]) {
			all = append(all, b[variant])
		}
	}
	return all
}

func (b ByVariant) String() string {
	var names []string
	for _, target := range b.distinct() {
		names = append(names, target.String())
	}
	return strings.Join(slices.Compact(names), ", ")
}

// Supplies returns what all of the targets do.
func (b ByVariant) Supplies() records.Needs {
	needs := records.NeedAll
	for _, target := range b {
		needs &= target.Supplies()
	}
	return needs
}

// Admit implements Target.
func (b ByVariant) Admit(request *Request) api.Faults { return b[request.Variant].Admit(request) }

// Open implements Target.
func (b ByVariant) Open(ctx context.Context) error {
	all := b.distinct()
	for i, target := range all {
		if err := target.Open(ctx); err != nil {
			return errors.Join(err, closeAll(all[:i]))
		}
	}
	return nil
}

// Credentials implements Target.
func (b ByVariant) Credentials() (all []string) {
	for _, target := range b.distinct() {
		all = append(all, target.Credentials()...)
	}
	return all
}

// Concurrency returns what suits the most limited of the targets.
func (b ByVariant) Concurrency() int {
	least := math.MaxInt
	for _, target := range b {
		least = min(least, target.Concurrency())
	}
	return least
}

// Run implements Target.
func (b ByVariant) Run(ctx context.Context, request *Request) *records.Observation {
	return b[request.Variant].Run(ctx, request)
}

// Close implements Target.
func (b ByVariant) Close() error { return closeAll(b.distinct()) }

func closeAll(all []Target) (err error) {
	for _, target := range all {
		err = errors.Join(err, target.Close())
	}
	return err
}
