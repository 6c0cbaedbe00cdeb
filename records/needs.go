package records

import (
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/kontext-eval/kontext-eval/api"
)

// Needs is a set of artifacts of a run. It is the privacy boundary: a target
// fetches, and a record stores, only what the trial's needs name.
type Needs uint32

// The artifacts. Phase and duration cost nothing and reveal nothing, so every
// record has them.
const (
	NeedPhase Needs = 1 << iota
	NeedDuration
	NeedResult
	NeedOutput
	NeedUsage
	NeedExitCode
	NeedOutcome
	NeedErrorCode
	NeedModel
	NeedTurns
	NeedToolCalls
	NeedLifecycleCount
	NeedOutputCount
	NeedUsageCount
	NeedErrorCount
	NeedToolCount
	NeedToolEvents
	NeedToolArguments
	// NeedToolDetails is the error code of a tool event, and whether its result was cut.
	NeedToolDetails
	needEnd
)

// Artifacts that come from the same source.
const (
	NeedAnswer   = NeedResult | NeedOutput
	NeedEnvelope = NeedOutcome | NeedErrorCode | NeedModel | NeedTurns | NeedToolCalls
	NeedEvents   = NeedLifecycleCount | NeedOutputCount | NeedUsageCount | NeedErrorCount | NeedToolCount | NeedToolEvents | NeedToolArguments | NeedToolDetails
	NeedAll      = needEnd - 1
)

// needNames is in the order of the bits, and part of the record format.
var needNames = []string{
	"phase", "duration", "result", "output", "usage", "exitCode",
	"envelope.outcome", "envelope.errorCode", "envelope.model", "envelope.turns", "envelope.toolCalls",
	"events.lifecycle", "events.output", "events.usage", "events.error", "events.tool", "toolEvents", "toolArguments", "toolDetails",
}

var countNeeds = map[api.EventType]Needs{
	api.EventLifecycle: NeedLifecycleCount, api.EventOutput: NeedOutputCount,
	api.EventUsage: NeedUsageCount, api.EventError: NeedErrorCount, api.EventTool: NeedToolCount,
}

// NeedCount returns the need for the number of events of one type.
func NeedCount(eventType api.EventType) Needs { return countNeeds[eventType] }

// Any reports whether the sets have an artifact in common.
func (n Needs) Any(of Needs) bool { return n&of != 0 }

// Names lists the artifacts.
func (n Needs) Names() []string {
	names := make([]string, 0, 4)
	for bit, name := range needNames {
		if n.Any(1 << bit) {
			names = append(names, name)
		}
	}
	return names
}

func (n Needs) String() string { return strings.Join(n.Names(), ", ") }

// MarshalJSON writes the list of names, none of which needs an escape.
func (n Needs) MarshalJSON() ([]byte, error) {
	if n == 0 {
		return []byte("[]"), nil
	}
	return []byte(`["` + strings.Join(n.Names(), `","`) + `"]`), nil
}

// UnmarshalJSON reads a list of names.
func (n *Needs) UnmarshalJSON(data []byte) error {
	var names []string
	if err := jsonv2.Unmarshal(data, &names); err != nil {
		return err
	}
	*n = 0
	for _, name := range names {
		bit := slices.Index(needNames, name)
		if bit < 0 {
			return fmt.Errorf("unknown artifact %q", name)
		}
		*n |= 1 << bit
	}
	return nil
}
