package report

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/seeded"
	"github.com/kontext-eval/kontext-eval/records"
)

// load makes a report of records, through a file.
func load(t interface{ Fatal(...any) }, folder string, all []*records.Record) *Report {
	var lines []byte
	for _, record := range all {
		record.APIVersion, record.Kind, record.Pass = records.Version, records.Kind, record.Grades[0].Pass
		lines = append(append(lines, jsonx.Must(record)...), '\n')
	}
	path := filepath.Join(folder, "records.jsonl")
	_ = os.WriteFile(path, lines, 0o600)
	r, err := Load(func(_, _ string) bool { return true }, path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// hostile has text in every place that a suite, a dataset or an agent can write to.
func hostile(text string) []*records.Record {
	failed := func(variant string) *records.Record {
		return &records.Record{
			Suite: text, CaseID: "c" + text, Variant: variant, Repeat: 1, Description: text, StatusResult: &text, CollectionErrors: []string{text + "!"},
			Grades: []records.Grade{{Type: "t", Name: text, Expected: jsonx.Must(text), Observed: jsonx.Must(text), Message: text}},
			Judge:  &records.Judgement{Rationale: text},
		}
	}
	return []*records.Record{failed("a" + text), failed(text)}
}

var markup = []string{
	"<img src=x onerror=alert(1)>", "</script>", "<!--", "]]>", "&amp;", "`", "```", "|", `\`, "\n", "\r", "\n\n# ", "[a](http://x)", "http://x.example ", "*", " ",
	"\x1b[31m", "\x00", "\uffff", "\u202e", "::error::", "##[error]", "%0A", `"`, "@DATA@",
}

func TestTextStaysText(t *testing.T) {
	folder := t.TempDir()
	ownTags := regexp.MustCompile(`</?(h[23]|p|ul|li|strong|code|pre|table|thead|tbody|tr|th|td)>`)
	render := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	tags := func(r *Report) (own []string, others bool) {
		var page strings.Builder
		_ = render.Convert(r.Markdown(), &page)
		return ownTags.FindAllString(page.String(), -1), strings.Contains(ownTags.ReplaceAllString(page.String(), ""), "<")
	}
	plain := load(t, folder, hostile("x"))
	wantTags, _ := tags(plain)
	seeded.Check(t, func(t *rapid.T) {
		r := load(t, folder, hostile(strings.Join(rapid.SliceOfN(rapid.SampledFrom(markup), 1, 6).Draw(t, "parts"), "")))
		if got, others := tags(r); others || !slices.Equal(got, wantTags) {
			t.Fatalf("markup in %s", r.Markdown())
		}
		var parsed struct {
			Cases []struct{} `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal(r.JUnit(), &parsed); err != nil || len(parsed.Cases) != 3 {
			t.Fatalf("%v in %s", err, r.JUnit())
		}
		if bytes.Count(r.HTML(), []byte("<")) != bytes.Count(plain.HTML(), []byte("<")) {
			t.Fatal("markup in the page")
		}
		if commands := Commands(r.Annotations(Places{File: "f", Case: func(string) int { return 7 }})[1:]); !regexp.MustCompile(`^(::error file=f,line=7,title=[^:,\pC]*::\PC*\n){2}$`).Match(commands) {
			t.Fatalf("%q", commands)
		}
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	var all []*records.Record
	for i := range 40 {
		all = append(all, hostile(strconv.Itoa(i)+strings.Repeat("\x00", 1000))...)
	}
	if text := load(t, t.TempDir(), all).Markdown(); len(text) > MaxMarkdownBytes || !bytes.HasPrefix(text, []byte("## ❌")) || !bytes.HasSuffix(text, []byte(cutNotice)) {
		t.Errorf("%d bytes", len(text))
	}
}
