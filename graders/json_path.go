package graders

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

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

// foreignSyntax is JSONPath's, which gjson would take for keys that never exist.
var foreignSyntax = regexp.MustCompile(`^(\$([.\[]|$)|\.)|^[^(]*[\w\]]\[(\d+|\*)\]`)

func (g *jsonPath) Prepare() (faults api.Faults) {
	if foreignSyntax.MatchString(g.Path) {
		faults.Addf("path", "a path is in gjson syntax, with no leading $ or dot and no brackets: items.0.sku")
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
	if !value.Exists() {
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
