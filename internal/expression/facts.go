package expression

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/stats"
	"github.com/kontext-eval/kontext-eval/records"
)

// WrongAnswer is the error of an expression that reads what the answer should
// have had. It counts against the agent, where other errors do not.
type WrongAnswer string

func (w WrongAnswer) Error() string { return string(w) }

// Facts holds the values of the variables that a program uses, and no more of a record.
type Facts struct {
	program *Program
	values  []any
}

// Read takes the facts from a record.
func (p *Program) Read(record *records.Record) *Facts {
	facts := &Facts{p, make([]any, len(p.used))}
	for i, v := range p.used {
		if err := record.RequireReadable(v.needs); err != nil {
			facts.values[i] = err
		} else {
			facts.values[i] = v.read(record)
		}
	}
	return facts
}

// JSON returns the facts by name, without those that are absent.
func (f *Facts) JSON() json.RawMessage {
	shown := map[string]any{}
	for i, v := range f.program.used {
		if _, absent := f.values[i].(error); !absent {
			shown[v.path] = f.values[i]
		}
	}
	line, _ := jsonx.Line(shown) // nothing for a number that is out of range
	return bytes.TrimSpace(line)
}

// usage is the group of that name in some facts.
type usage struct{ *Facts }

func (f *Facts) get(path string) (any, error) {
	if path == usageGroup {
		return usage{f}, nil
	}
	i := slices.IndexFunc(f.program.used, func(v variable) bool { return v.path == path })
	if i < 0 {
		return nil, fmt.Errorf("%q cannot be read this way; write its name out", path)
	}
	if err, absent := f.values[i].(error); absent {
		return nil, err
	}
	return f.values[i], nil
}

// member takes the place of every "a.b" and "a[b]". It fails on what is absent,
// where expr would give nil or zero and so let a comparison pass.
func member(arguments ...any) (any, error) {
	name, named := arguments[1].(string)
	switch from := arguments[0].(type) {
	case *Facts:
		return from.get(name)
	case usage:
		return from.get(usageGroup + "." + name)
	case map[string]any:
		if value, found := from[name]; found && named {
			return value, nil
		}
	case []any:
		if i, whole := arguments[1].(int); whole && i >= -len(from) && i < len(from) {
			return from[(i+len(from))%len(from)], nil
		}
	case nil, string, int, float64, bool:
	default: // what a built-in function made
		if value := runtime.Fetch(from, arguments[1]); value != nil {
			return value, nil
		}
	}
	return nil, WrongAnswer(fmt.Sprintf("the expression reads %s, which is absent", jsonx.Must(arguments[1])))
}

func present(arguments ...any) (any, error) {
	if arguments[0] == nil {
		return nil, WrongAnswer("the expression uses a value that is null, or an item that was not found")
	}
	return arguments[0], nil
}

func filled(arguments ...any) (any, error) {
	if list := reflect.ValueOf(arguments[0]); list.Kind() == reflect.Slice && list.Len() == 0 {
		return nil, WrongAnswer("the expression takes the mean, median, minimum or maximum of an empty list")
	}
	return arguments[0], nil
}

func percentile(arguments ...any) (any, error) {
	list, percent := reflect.ValueOf(arguments[0]), runtime.ToFloat64(arguments[1])
	if list.Kind() != reflect.Slice || list.Len() == 0 || percent <= 0 || percent > 100 {
		return nil, errors.New("percentile takes a list that is not empty, and a number above 0 and up to 100")
	}
	numbers := make([]float64, list.Len())
	for i := range numbers {
		numbers[i] = runtime.ToFloat64(list.Index(i).Interface())
	}
	slices.Sort(numbers)
	return stats.Percentile(numbers, percent), nil
}
