// Package expression compiles the expr-lang conditions of graders and assertions.
// It infers what they need, and keeps absent values from passing for nil or zero.
package expression

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	factsName   = "trial facts"
	memberName  = "present member"
	presentName = "present value"
	filledName  = "filled list"
)

// Program is a compiled condition. It is safe for concurrent use.
type Program struct {
	// Columns lists what it reads of row.
	Columns []Column

	compiled *vm.Program
	used     []variable
	named    []naming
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
	program := &Program{Columns: a.columns, used: a.used, named: a.named}
	program.compiled, err = expr.Compile(source, append(options,
		expr.AllowUndefinedVariables(), expr.Function(memberName, member), expr.Function(presentName, present), expr.Function(filledName, filled),
		expr.Patch(guard{a}), expr.Optimize(false))...)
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
	// A misspelt name would select nothing, and all of nothing holds.
	for _, n := range p.named {
		if !slices.ContainsFunc(all, func(facts *Facts) bool { value, _ := facts.get(n.variable); return value == n.value }) {
			return false, fmt.Errorf("no record has the %s %q", n.variable, n.value)
		}
	}
	return p.run(map[string]any{recordsName: all}, len(all))
}

func (p *Program) run(env map[string]any, size int) (bool, error) {
	const baseBudget, budgetPerRecord = 1_000_000, 100
	machine := vm.VM{MemoryBudget: uint(baseBudget + budgetPerRecord*size)}
	result, err := machine.Run(p.compiled, env)
	if located, ok := errors.AsType[*file.Error](err); ok { // whose text repeats the source
		if strings.HasPrefix(located.Message, "invalid operation") && slices.ContainsFunc(p.used, func(v variable) bool { return v.path == "output" }) {
			return false, WrongAnswer("a value in the answer has the wrong type: " + located.Message)
		}
		if strings.Contains(located.Message, "memory budget") {
			return false, errors.New("the expression builds too many values; work out what it repeats once, with let")
		}
		return false, cmp.Or(located.Prev, errors.New(located.Message))
	}
	holds, ok := result.(bool)
	if err == nil && !ok {
		err = errors.New("the expression gave neither true nor false")
	}
	return holds, err
}

// guard adds the checks that keep what is absent from being compared.
type guard struct{ *analysis }

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func (g guard) Visit(node *ast.Node) {
	switch typed := (*node).(type) {
	case *ast.IdentifierNode:
		if !g.overRecords && (typed.Value == usageGroup || g.find(typed.Value) >= 0) {
			ast.Patch(node, call(memberName, &ast.IdentifierNode{Value: factsName}, &ast.StringNode{Value: typed.Value}))
		}
	case *ast.MemberNode:
		if !typed.Method {
			ast.Patch(node, call(memberName, typed.Node, typed.Property))
		}
	case *ast.BinaryNode:
		switch typed.Operator {
		case "contains", "startsWith", "endsWith", "matches":
			typed.Left, typed.Right = call(presentName, typed.Left), call(presentName, typed.Right)
		case "in":
			typed.Right = call(presentName, typed.Right)
		}
	case *ast.BuiltinNode:
		switch typed.Name {
		case "mean", "median", "min", "max":
			typed.Arguments[0] = call(filledName, typed.Arguments[0])
		case "find", "findLast", "findIndex", "findLastIndex", "first", "last":
			ast.Patch(node, call(presentName, typed))
		}
	}
}
