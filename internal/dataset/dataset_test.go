package dataset

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/internal/seeded"
)

func read(extension, text string) (rows [][]string, errs []string) {
	for row, err := range Read(strings.NewReader(text), extension, []string{"id", "the_question"}) {
		if err != nil {
			errs = append(errs, err.Error())
		} else {
			rows = append(rows, row.Values)
		}
	}
	return rows, errs
}

const clean = "id,the_question\n007,\"a, \"\"b\"\"\nc\"\n2,Wie groß; {x}?\n"

var sameRows = []struct{ extension, text string }{
	{".csv", clean},
	{".CSV", "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
	{".csv", strings.ReplaceAll(clean, "\n", "\r")},
	{".csv", "Questions of 5\" screens, by id\n,\n\n" + strings.TrimSpace(clean)},
	{".csv", "sep=;\n The Question\u00a0;ID;unused\n\"a, \"\"b\"\"\nc\";007\n;;\n\"Wie groß; {x}?\";2;\n"},
	{".tsv", "\tid\tthe-question\n0\t007\t\"a, \"\"b\"\"\nc\"\n1\t2\tWie groß; {x}?\n"},
	{".jsonl", `{"id":"007","the_question":"a, \"b\"\nc"}` + "\r\n\r\n" + `{"The Question":"Wie gro\u00df; {x}?","ID":2}`},
	{".json", "\ufeff [\n" + `{"id":"007","the_question":"a, \"b\"\nc"},{"id":2,"the_question":"Wie groß; {x}?"}]` + "\n"},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := [][]string{{"007", "a, \"b\"\nc"}, {"2", "Wie groß; {x}?"}}
	for _, file := range sameRows {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(file.text, "\ufeff"))
		for _, text := range []string{file.text, wide} {
			if rows, errs := read(file.extension, text); errs != nil || !cmp.Equal(rows, want) {
				t.Errorf("%q: %q, %q", text, rows, errs)
			}
		}
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		`{"id":1,"the_question":12345678901234567890.10}`: "12345678901234567890.10",
		`{"id":1,"the_question":{ "a": [1, 2] }}`:         `{"a":[1,2]}`,
		"id,the_question\n1, say \"hi\" ":                 ` say "hi" `,
	} {
		extension := map[bool]string{true: ".jsonl", false: ".csv"}[text[0] == '{']
		if rows, errs := read(extension, text); errs != nil || rows[0][1] != want {
			t.Errorf("%q: %q, %q", text, rows, errs)
		}
	}
}

func TestWhatIsAmbiguousNamesItsRow(t *testing.T) {
	const header = "id,the_question\n"
	for _, c := range []struct{ extension, text, want string }{
		{".csv", header + "1,\"two\nlines\"\n\n2,caf\xe9\n", "row 4: byte 0xE9 is not UTF-8"},
		{".csv", "i\x00d\x00", "row 1: it holds a NUL byte"},
		{".csv", "id,the_questoin\n1,a\n", `row 1, the header: there is no column "the_question"; did you mean "the_questoin"?`},
		{".csv", "ID,Id,the_question\n", `more than one column is called "id"`},
		{".csv", header + "1,a,b\n", "row 2: it has more cells"},
		{".csv", header + "1,a\n2,b,\n", "row 3: it has more cells"},
		{".csv", header + "1,a,\n2,b\n", "row 3: the first row has more cells"},
		{".csv", header + "Total: 5\n", `row 2: it ends before column "the_question"`},
		{".csv", header + "1,a\n" + header, "row 3: it repeats the header"},
		{".csv", header + "1,\"open\n2,b\n", "row 2: a cell starts with a quote"},
		{".tsv", "id\tthe_question\n1\t\"Hello\" she said\n2\t\"b\"\n", "row 2: a cell starts with a quote"},
		{".csv", header + "1,\"" + strings.Repeat("x\n", MaxRowBytes), "row 2: it is over the limit"},
		{".jsonl", "\n\n" + `{"id":1}`, `row 3: there is no column "the_question"`},
		{".jsonl", `{"id":1,"id":2,"the_question":""}`, "more than one column"},
		{".jsonl", `{"id":1,"the_question":"a"}` + "\n{\"id\":", "row 2: invalid JSON"},
		{".jsonl", "{\"id\":1,\"the_question\":\"\xff\"}", "row 1: byte 0xFF"},
		{".json", `[{"id":1,"the_question":"a"}`, "invalid JSON"},
		{".json", `[{"id":1,"the_question":"a"}] []`, "text follows the list"},
		{".json", "[1]", "row 1: it is not a JSON object"},
		{".json", strings.Repeat("[", 1<<20), "exceeded max depth"},
		{".xlsx", "PK", "save a spreadsheet as CSV"},
	} {
		if _, errs := read(c.extension, c.text); len(errs) != 1 || !strings.Contains(errs[0], c.want) {
			t.Errorf("%.60q: %q, want %q", c.text, errs, c.want)
		}
	}
}

func TestWhatACSVWriterWritesIsReadBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		want := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[ ,;"\n\tä$]{0,5}x[ ,;"\n]{0,3}`), 2, 2), 1, 5).Draw(t, "rows")
		_ = writer.WriteAll(append([][]string{{"id", "the_question"}}, want...))
		if rows, errs := read(".csv", text.String()); errs != nil || !cmp.Equal(rows, want) {
			t.Fatalf("%q: %q, %q", text.String(), rows, errs)
		}
	})
}

func TestAFileThatChangesBetweenPassesIsNoticed(t *testing.T) {
	data := &Dataset{Path: filepath.Join(t.TempDir(), "d.csv"), Columns: []string{"id"}}
	for pass, text := range []string{"id\n1\n", "id\n1\n", "id\n2\n"} {
		last := os.WriteFile(data.Path, []byte(text), 0o600)
		for _, last = range data.Rows {
			continue
		}
		if (last != nil) != (pass == 2) {
			t.Errorf("pass %d: %v", pass, last)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range sameRows {
		f.Add(file.extension, file.text)
	}
	f.Fuzz(func(t *testing.T, extension, text string) {
		rows, _ := read(extension, text)
		for _, row := range rows {
			if len(row) != 2 || !utf8.ValidString(row[0]+row[1]) {
				t.Fatalf("%q", row)
			}
		}
	})
}
