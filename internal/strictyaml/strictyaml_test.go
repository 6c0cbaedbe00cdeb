package strictyaml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name  string            `json:"name" required:"true"`
	Count *int              `json:"count" min:"0"`
	On    bool              `json:"on"`
	Tags  []string          `json:"tags" unique:"true"`
	Extra map[string]string `json:"extra"`
	Kids  []sample          `json:"kids"`
}

func decode(text string) (sample, error) {
	var value sample
	file := Parse("f.yaml", []byte(text))
	for _, document := range file.Documents {
		document.Called("it").Decode(&value)
	}
	return value, file.Err()
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	got, err := decode(`
name: 007
kids:
  - &a {name: a, count: 1, tags: [1.10, true]}
  - &b {name: b, count: 2, on: yes}
  - {<<: [*a, *b], name: c}
`)
	tags := []string{"1.10", "true"}
	want := sample{Name: "007", Kids: []sample{
		{Name: "a", Count: new(1), Tags: tags}, {Name: "b", Count: new(2), On: true}, {Name: "c", Count: new(1), On: true, Tags: tags},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: café\nextra:\n  a: |\n    one\n    two\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": utf16, "markers": "---\n" + clean + "---\n",
	} {
		if got, err := decode(text); err != nil || got.Name != "café" || got.Extra["a"] != "one\ntwo\n" {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	bomb := "extra: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("k%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for text, want := range map[string]string{
		"nmae: a":                   `1:1: unknown key "nmae" in it; did you mean "name"?`,
		"name: a\nname: b":          `2:1: key "name" is repeated`,
		"name: ' '":                 "1:7: name cannot be blank",
		"name: a\ncount:":           "count must be a whole number",
		"name: a\ncount: 1.5":       "2:8: count must be a whole number",
		"name: a\ncount: -1":        "count must be at least 0",
		"name: a\non: maybe":        "on must be true or false",
		"name: [a]":                 "name must be text, but is a list",
		"name: a\ntags: [x, x]":     "2:11: tags lists this item twice",
		"name: a\nkids: &k [*k]":    `anchor "k" contains itself`,
		"name: !env A":              "tags are not supported",
		"name: a\n\ton: true":       "indent with spaces",
		"name: a: b":                `put text that holds ": " in quotes`,
		"extra: {a: ${q}}":          "put a placeholder in quotes",
		"on: true\nname: caf\xe9 x": "f.yaml:2:",
		bomb:                        "aliases expand to more than",
		"name: " + strings.Repeat("[", 200) + strings.Repeat("]", 200): "nest more than 100 deep",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
