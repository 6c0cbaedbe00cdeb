package expression

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/records"
)

// analysis finds what a condition reads.
type analysis struct {
	variables   []variable
	overRecords bool

	used    []variable
	columns []Column
	named   []naming
	// groups counts the mentions of usage and row that name no member.
	groups int
	// toolDetails is set if a member has the name of one.
	toolDetails bool
	err         error
}

// naming is a comparison of caseId or variant with a text.
type naming struct{ variable, value string }

func (a *analysis) analyse(root ast.Node) error {
	ast.Walk(&root, a)
	for i, v := range a.used {
		if v.needs.Any(records.NeedToolEvents) && a.toolDetails {
			a.used[i].needs |= records.NeedToolDetails
		}
	}
	switch {
	case a.err != nil:
		return a.err
	case a.groups > 0:
		return errors.New("name a field of usage or row outright, as in usage.tokens; anything else hides what must be collected")
	case !a.overRecords && len(a.used) == 0:
		return errors.New("it reads nothing of the run, so it cannot grade it")
	case a.overRecords && ast.Find(root, func(node ast.Node) bool { return isName(node, recordsName) }) == nil:
		return errors.New("it does not read records")
	}
	return nil
}

// Visit meets a node after its children.
func (a *analysis) Visit(node *ast.Node) {
	switch typed := (*node).(type) {
	case *ast.IdentifierNode:
		if typed.Value == "$env" {
			a.err = errors.New("$env hides what must be collected; name the variable")
		} else if !a.overRecords {
			a.use(typed.Value)
		}
	case *ast.MemberNode:
		if a.visitMember(typed); typed.Optional {
			a.err = unchecked("?.")
		}
	case *ast.BinaryNode:
		if typed.Operator == "??" {
			a.err = unchecked("??")
		}
		if typed.Operator == "==" || typed.Operator == "!=" {
			a.compared(typed.Left, typed.Right)
			a.compared(typed.Right, typed.Left)
		}
	}
}

func (a *analysis) visitMember(node *ast.MemberNode) {
	name, named := text(node.Property)
	a.toolDetails = a.toolDetails || name == "errorCode" || name == "truncated"
	switch {
	case a.overRecords && !named && isRecord(node.Node):
		a.err = errors.New("a computed field name hides what must be collected")
	case !named:
	case isName(node.Node, rowGroup) && !a.overRecords:
		a.groups--
		if a.column(name) == nil {
			a.columns = append(a.columns, Column{Name: name})
		}
	case isName(node.Node, usageGroup) && !a.overRecords, a.overRecords && a.isUsage(node.Node):
		a.groups--
		a.use(usageGroup + "." + name)
	case a.overRecords && mayBeRecord(node.Node):
		a.use(name)
	}
}

func (a *analysis) isUsage(node ast.Node) bool {
	group, ok := node.(*ast.MemberNode)
	if !ok {
		return false
	}
	name, _ := text(group.Property)
	return name == usageGroup && mayBeRecord(group.Node)
}

func isRecord(node ast.Node) bool {
	if data := node.Nature().TypeData; data != nil {
		_, found := data.Fields["caseId"]
		return found
	}
	return false
}

// mayBeRecord also accepts an item whose type a function such as groupBy has lost.
func mayBeRecord(node ast.Node) bool {
	if isRecord(node) {
		return true
	}
	if inner, ok := node.(*ast.MemberNode); ok {
		if _, named := text(inner.Property); named {
			return false
		}
	}
	return node.Type().Kind() == reflect.Interface
}

func (a *analysis) use(path string) {
	if path == usageGroup || path == rowGroup && !a.overRecords {
		a.groups++
	} else if i := a.find(path); i >= 0 && !slices.ContainsFunc(a.used, func(v variable) bool { return v.path == path }) {
		a.used = append(a.used, a.variables[i])
	}
}

func (a *analysis) find(path string) int {
	return slices.IndexFunc(a.variables, func(v variable) bool { return v.path == path })
}

func (a *analysis) column(name string) *Column {
	if i := slices.IndexFunc(a.columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &a.columns[i]
	}
	return nil
}

// compared notes what a comparison of a member with a text says about the member.
func (a *analysis) compared(member, other ast.Node) {
	read, isMember := member.(*ast.MemberNode)
	value, isText := text(other)
	if !isMember || !isText {
		return
	}
	switch name, _ := text(read.Property); {
	case value == "" && isName(read.Node, rowGroup) && a.column(name) != nil:
		a.column(name).MayBeEmpty = true
	case a.overRecords && (name == "caseId" || name == "variant") && isRecord(read.Node):
		a.named = append(a.named, naming{name, value})
	}
}

func isName(node ast.Node, name string) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && identifier.Value == name
}

func text(node ast.Node) (string, bool) {
	if literal, ok := node.(*ast.StringNode); ok {
		return literal.Value, true
	}
	return "", false
}

var unknownName = regexp.MustCompile(`^unknown (?:name|field) (\S+)`)

// explain puts a compiler's error on one line, with the nearest valid name.
func (a *analysis) explain(err error) error {
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		return fmt.Errorf("it must give true or false: %w", err)
	}
	hint := ""
	if match := unknownName.FindStringSubmatch(located.Message); match != nil {
		names := []string{usageGroup}
		for _, v := range a.variables {
			names = append(names, v.path)
		}
		if hint = suggest.Hint(match[1], names); a.overRecords && a.find(match[1]) >= 0 {
			hint = fmt.Sprintf("; an assertion reads records, as in map(records, .%s)", match[1])
		}
	} else if strings.Contains(located.Message, "mismatched types") && strings.Contains(located.Snippet, rowGroup) {
		hint = "; a row's values are text: convert one with int() or float()"
	}
	return fmt.Errorf("%s at character %d%s", located.Message, located.From+1, hint)
}

func unchecked(operator string) error {
	return fmt.Errorf(`%s would let a value that is absent pass; test with "key" in output, or require usage with a usageFields grader`, operator)
}
