package assertions

import (
	"errors"
	"fmt"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/expression"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var exprKind = Kind{
	Type: "expr",
	Doc:  "A condition on the list of records is true. It collects and keeps only the fields that it names.",
	New:  func() Check { return &condition{} },
}

type condition struct {
	// Expr is an expr-lang condition, such as percentile(map(records, .durationMillis), 95) < 2000.
	Expr string `json:"expr" required:"true"`
	// Records lists the ids of the cases to read. The default is all.
	Records []string `json:"records" unique:"true"`

	program *expression.Program
}

func (a *condition) Prepare() (faults api.Faults) {
	var err error
	if a.program, err = expression.ForRecords(a.Expr); err != nil {
		faults.Addf("expr", "expr: %v", err)
	}
	return faults
}

func (a *condition) Scope() Scope {
	scope := Scope{Cases: a.Records, MinRecords: 1, Fields: []records.Field{}}
	if a.program != nil {
		scope.Needs = a.program.Needs()
	}
	return scope
}

func (a *condition) Start([]string) Tally { return &conditionTally{condition: a} }

type conditionTally struct {
	*condition
	facts []*expression.Facts
}

func (t *conditionTally) Add(record *records.Record) {
	t.facts = append(t.facts, t.program.Read(record))
}

func (t *conditionTally) Conclude() (records.Verdict, string) {
	holds, err := t.program.HoldsOver(t.facts)
	_, wrong := errors.AsType[expression.WrongAnswer](err)
	switch over := textx.Count(len(t.facts), "record"); {
	case wrong:
		return records.Failed, fmt.Sprintf("%s: %v", t.Expr, err)
	case err != nil:
		return records.Errored, fmt.Sprintf("%s: %v", t.Expr, err)
	case !holds:
		return records.Failed, fmt.Sprintf("%s is false over %s", t.Expr, over)
	default:
		return records.Passed, fmt.Sprintf("%s is true over %s", t.Expr, over)
	}
}
