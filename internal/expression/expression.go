// Package expression compiles the expr-lang conditions of graders and assertions.
// It infers what they need, and keeps absent values from passing for nil or zero.
package expression

import (
	"cmp"
	"errors"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/kontext-eval/kontext-eval/records"
)

const (
	usageGroup  = "usage"
	rowGroup    = "row"
	recordsName = "records"
	// The names of what the rewritten program adds cannot be typed.
	factsName  = "trial facts"
	memberName = "present member"
)

// Program is a compiled condition. It is safe for concurrent use.
type Program struct {
	// Columns lists what it reads of row.
	Columns []Column

	compiled *vm.Program
	used     []variable
}

// Column is a dataset's column.
type Column struct {
	Name string
	// MayBeEmpty is set if the condition compares it with "".
	MayBeEmpty bool
}

// ForTrial compiles a condition on one trial.
func ForTrial(source string) (*Program, error) {
	env := describe(trialVariables)
	env[rowGroup] = types.Map{types.Extra: types.String}
	return compile(source, env, &analysis{variables: trialVariables})
}

// ForRecords compiles a condition on the list "records".
func ForRecords(source string) (*Program, error) {
	return compile(source, types.Map{recordsName: types.Array(describe(recordVariables))}, &analysis{variables: recordVariables, overRecords: true})
}

func compile(source string, env types.Map, a *analysis) (*Program, error) {
	options := []expr.Option{
		expr.Function("percentile", percentile, new(func(any, any) float64)),
		// The first reads a member unchecked; the second makes a grade depend on the day.
		expr.DisableBuiltin("get"), expr.DisableBuiltin("now"),
	}
	checked, err := expr.Compile(source, slices.Concat(options, []expr.Option{expr.Env(env), expr.AsBool(), expr.Optimize(false)})...)
	if err != nil {
		return nil, a.explain(err)
	}
	if err := a.analyse(checked.Node()); err != nil {
		return nil, err
	}
	program := &Program{Columns: a.columns, used: a.used}
	program.compiled, err = expr.Compile(source, append(options,
		expr.AllowUndefinedVariables(), expr.Function(memberName, member), expr.Patch(guard{a}), expr.Optimize(false))...)
	return program, err
}

// Needs returns the artifacts that the condition reads.
func (p *Program) Needs() (needs records.Needs) {
	for _, v := range p.used {
		needs |= v.needs
	}
	return needs
}

// Holds evaluates a condition from ForTrial. Row has a value for each of Columns.
func (p *Program) Holds(facts *Facts, row map[string]string) (bool, error) {
	cells := make(map[string]any, len(row))
	for name, value := range row {
		cells[name] = value
	}
	return p.run(map[string]any{factsName: facts, rowGroup: cells}, 1)
}

// HoldsOver evaluates a condition from ForRecords.
func (p *Program) HoldsOver(all []*Facts) (bool, error) {
	return p.run(map[string]any{recordsName: all}, len(all))
}

func (p *Program) run(env map[string]any, size int) (bool, error) {
	const baseBudget, budgetPerRecord = 1_000_000, 100
	machine := vm.VM{MemoryBudget: uint(baseBudget + budgetPerRecord*size)}
	result, err := machine.Run(p.compiled, env)
	if located, ok := errors.AsType[*file.Error](err); ok { // whose text repeats the source
		return false, cmp.Or(located.Prev, errors.New(located.Message))
	}
	holds, ok := result.(bool)
	if err == nil && !ok {
		err = errors.New("the expression gave neither true nor false")
	}
	return holds, err
}

// guard routes every read through member.
type guard struct{ *analysis }

func (g guard) Visit(node *ast.Node) {
	read := func(from, name ast.Node) {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: memberName}, Arguments: []ast.Node{from, name}})
	}
	switch typed := (*node).(type) {
	case *ast.IdentifierNode:
		if !g.overRecords && (typed.Value == usageGroup || g.find(typed.Value) >= 0) {
			read(&ast.IdentifierNode{Value: factsName}, &ast.StringNode{Value: typed.Value})
		}
	case *ast.MemberNode:
		if !typed.Method {
			read(typed.Node, typed.Property)
		}
	}
}
