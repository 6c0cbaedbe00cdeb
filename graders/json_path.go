package graders

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/expected"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var jsonPathKind = Kind{
	Type: "jsonPath",
	Doc:  "A value in the JSON answer equals another, or exists, or does not.",
	New:  func() Check { return &jsonPath{} },
}

type jsonPath struct {
	// Path is in gjson syntax, such as order.items.0.sku or items.#.
	Path string `json:"path" required:"true" fill:"path"`
	// Equals is any JSON value. Numbers compare as exact decimals, and keys in any order.
	Equals *expected.Value `json:"equals,omitempty"`
	// Exists says whether the path must lead to a value; null is one.
	Exists *bool `json:"exists,omitempty"`
	// Tolerance is how far a number may be from equals.
	Tolerance *float64 `json:"tolerance,omitempty" min:"0"`
}

func (*jsonPath) Needs() records.Needs        { return records.NeedResult }
func (g *jsonPath) Expected() json.RawMessage { return jsonx.Must(g) }
func (g *jsonPath) Negative() bool            { return g.Exists != nil && !*g.Exists }

var (
	literalText = regexp.MustCompile(`\\.|"(\\.|[^"\\])*"`)
	// foreignSyntax is that of JSONPath and JSON Pointer, and single quotes in a query.
	foreignSyntax = regexp.MustCompile(`^(\$([.\[]|$)|[./])|[\w\]]\[|#\([^)]*'`)
	modifier      = regexp.MustCompile(`(?:^|[.|])@(\w*)`)
	// gathering matches a path that gives a list of its matches, even of none.
	gathering = regexp.MustCompile(`\)#|(^|[.|])(#[.|]|@)`)
)

// pathFault finds what gjson would take for a key that never exists.
func (g *jsonPath) pathFault() string {
	syntax := literalText.ReplaceAllString(g.Path, "_")
	if foreignSyntax.MatchString(syntax) || strings.Count(syntax, "(") != strings.Count(syntax, ")") || strings.Contains(syntax, `"`) {
		return `a path is in gjson syntax, such as items.0.sku or items.#(sku=="a").price; put a \ before a key's own punctuation`
	}
	for _, match := range modifier.FindAllStringSubmatch(syntax, -1) {
		if !gjson.ModifierExists(match[1], nil) {
			return `gjson has no such modifier; write \@ for a key that starts with @`
		}
	}
	return ""
}

func (g *jsonPath) Prepare() (faults api.Faults) {
	if fault := g.pathFault(); fault != "" {
		faults.Addf("path", "%s", fault)
	}
	switch {
	case g.Equals == nil && g.Exists == nil, g.Equals != nil && g.Negative():
		faults.Addf("", "jsonPath needs one of equals and exists")
	case g.Tolerance != nil && (g.Equals == nil || !holdsNumber(*g.Equals)):
		faults.Addf("equals", "tolerance needs equals to be a number, written with a point and without separators")
	}
	return faults
}

func holdsNumber(value expected.Value) bool {
	return value.Kind != expected.String && expected.IsNumber(value.Text) || slices.ContainsFunc(value.Items, holdsNumber)
}

func (g *jsonPath) Grade(record *records.Record) (Finding, error) {
	if g.Negative() && record.StatusResult == nil {
		return Finding{}, errors.New("the run gave no answer, so there is none to find a value absent from")
	}
	document, wrong := jsonAnswer(record)
	if wrong != nil {
		return *wrong, nil
	}
	value := gjson.Get(document, g.Path)
	if !value.Exists() || g.Equals == nil && strings.Trim(value.Raw, "[], ") == "" && gathering.MatchString(g.Path) {
		return Finding{Pass: g.Negative(), Message: "the answer has nothing at this path"}, nil
	}
	finding := Finding{Pass: !g.Negative(), Observed: json.RawMessage(cmp.Or(value.Raw, value.String()))}
	if !jsonx.Valid(finding.Observed) { // a modifier may give anything
		finding.Observed = jsonx.Must(value.String())
	}
	if g.Equals != nil {
		finding.Pass = expected.Match{Tolerance: *cmp.Or(g.Tolerance, new(0.0))}.Equal(*g.Equals, value)
	}
	return finding, nil
}

// jsonAnswer returns the JSON in a run's answer, or the finding that there is none.
func jsonAnswer(record *records.Record) (document string, wrong *Finding) {
	if record.StatusResult == nil {
		return "", &Finding{Message: noAnswer}
	}
	document, err := jsonx.InText(*record.StatusResult)
	if err != nil {
		return "", &Finding{Observed: jsonx.Must(*record.StatusResult), Message: "the answer " + err.Error()}
	}
	return document, nil
}
