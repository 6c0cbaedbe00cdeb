package graders

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/expression"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var exprKind = Kind{
	Type: "expr",
	Doc:  "A condition on the run is true. It collects what its variables need.",
	New:  func() Check { return &condition{} },
}

type condition struct {
	// Expr is an expr-lang condition, such as usage.tokens < 2000 && result contains row.answer.
	Expr string `json:"expr" required:"true" fill:"never"`

	program *expression.Program
	row     map[string]string
}

func (g *condition) Needs() records.Needs { return g.program.Needs() }

// Negative is the safe guess: a condition may well ask only for a limit.
func (*condition) Negative() bool { return true }

func (g *condition) Expected() json.RawMessage {
	return jsonx.Must(struct {
		Expr string            `json:"expr"`
		Row  map[string]string `json:"row,omitempty"`
	}{g.Expr, g.row})
}

func (g *condition) Prepare() (faults api.Faults) {
	var err error
	if g.program, err = expression.ForTrial(g.Expr); err != nil {
		faults.Addf("expr", "expr: %v", err)
	}
	return faults
}

func (g *condition) Columns() (names []string) {
	for _, column := range g.program.Columns {
		names = append(names, column.Name)
	}
	return names
}

func (g *condition) Bind(trial Trial) (Check, error) {
	for _, column := range g.program.Columns {
		if textx.Blank(trial.Row[column.Name]) && !column.MayBeEmpty {
			return nil, fmt.Errorf(`column %q is empty, and the check needs a value; to allow that, compare it with ""`, column.Name)
		}
	}
	return &condition{g.Expr, g.program, trial.Row}, nil
}

func (g *condition) Grade(record *records.Record) (Finding, error) {
	facts := g.program.Read(record)
	holds, err := g.program.Holds(facts, g.row)
	if wrong, ok := errors.AsType[expression.WrongAnswer](err); ok {
		return Finding{Observed: facts.JSON(), Message: wrong.Error()}, nil
	}
	return Finding{Pass: holds, Observed: facts.JSON()}, err
}
