// Package reference writes the JSON Schema of suites and the reference of graders
// from the Go types, their tags and their comments.
package reference

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/kontext-eval/kontext-eval/assertions"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
)

// comments holds the comments of struct fields, by "package.Type.Field".
type comments map[string]string

func readComments(root string) (comments, error) {
	all := comments{}
	for _, folder := range []string{"api", "suites", "graders", "assertions"} {
		paths, _ := filepath.Glob(filepath.Join(root, folder, "*.go"))
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			for node := range ast.Preorder(file) {
				if spec, ok := node.(*ast.TypeSpec); ok {
					all.add(folder+"."+spec.Name.Name, spec.Type)
				}
			}
		}
	}
	return all, nil
}

func (c comments) add(typeName string, declared ast.Expr) {
	structType, ok := declared.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range structType.Fields.List {
		for _, name := range field.Names {
			c[typeName+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
		}
	}
}

// of returns a field's comment, which starts with its key in place of its Go name.
func (c comments) of(owner reflect.Type, field strictyaml.Field) string {
	for _, step := range field.Index[:len(field.Index)-1] { // through embedded structs
		owner = owner.Field(step).Type
	}
	if rest, named := strings.CutPrefix(c[owner.String()+"."+field.Name], field.Name); named {
		return field.Key + rest
	}
	return ""
}

// kind is a grader or an assertion.
type kind struct {
	name, doc string
	config    reflect.Type
}

func kinds() (all map[string][]kind) {
	all = map[string][]kind{}
	for _, k := range graders.Builtin() {
		all["grader"] = append(all["grader"], kind{k.Type, k.Doc, reflect.TypeOf(k.New()).Elem()})
	}
	for _, k := range assertions.Builtin() {
		all["assertion"] = append(all["assertion"], kind{k.Type, k.Doc, reflect.TypeOf(k.New()).Elem()})
	}
	return all
}

// Files returns the content of each generated file, by its path below root.
func Files(root string) (map[string][]byte, error) {
	docs, err := readComments(root)
	return map[string][]byte{"suites/schema.json": docs.schema(), "docs/reference.md": docs.page()}, err
}
