package strictyaml

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

const (
	maxProblems     = 200
	maxMessageBytes = 600
	excerptWidth    = 160
)

// Problem is one mistake. Line and Column count from 1.
type Problem struct {
	Path         string
	Line, Column int
	Message      string
	// Source is the line that holds the mistake, unless the file hides it.
	Source string
}

// Problems is the error of a file: its mistakes in the order of their places.
type Problems []Problem

// Err returns the mistakes found so far as Problems, or nil.
func (f *File) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	problems := Problems(slices.Clone(f.problems))
	for i, problem := range problems {
		problems[i].Message = f.reported[problem].prefix() + problem.Message
	}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	if f.hideSource {
		return problems
	}
	var pairs []string
	for _, text := range f.concealed {
		pairs = append(pairs, text, strings.Repeat("*", utf8.RuneCountInString(text)))
	}
	conceal, lines := strings.NewReplacer(pairs...), f.lines()
	for i := range problems {
		problems[i].Source = concealKeys(conceal.Replace(sourceLine(lines, problems[i].Line)))
	}
	return problems
}

var keyEntry = regexp.MustCompile(`(?i)(?:[a-z_-]key|token|secret|password|authorization)["']?\s*:\s*["']?([^"',{}\[\]]{8,})`)

// concealKeys hides the value of an entry such as "apiKey: sk-...".
func concealKeys(line string) string {
	for _, match := range slices.Backward(keyEntry.FindAllStringSubmatchIndex(line, -1)) {
		line = line[:match[2]] + strings.Repeat("*", utf8.RuneCountInString(line[match[2]:match[3]])) + line[match[3]:]
	}
	return line
}

func (f *File) lines() []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(f.source)), "\n")
}

func sourceLine(lines []string, number int) string {
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}

func (p Problems) Error() string {
	var parts []string
	for _, problem := range p[:min(len(p), maxProblems)] {
		parts = append(parts, problem.String())
	}
	if len(p) > maxProblems {
		parts = append(parts, fmt.Sprintf("%s: stopped after %d mistakes", p[0].Path, maxProblems))
	}
	return strings.Join(parts, "\n")
}

// String gives the place and message, then the source line with a caret.
func (p Problem) String() string {
	head := textx.Printable(fmt.Sprintf("%s:%d:%d: %s", p.Path, p.Line, p.Column, textx.Clip(p.Message, maxMessageBytes)))
	if textx.Blank(p.Source) {
		return head
	}
	source := []rune(strings.ReplaceAll(p.Source, "\t", " "))
	at := min(p.Column-1, len(source))
	start := max(0, min(at-excerptWidth/2, len(source)-excerptWidth))
	before := textx.Printable(string(source[start:at]))
	after := textx.Printable(string(source[at:min(len(source), start+excerptWidth)]))
	number := strconv.Itoa(p.Line)
	return fmt.Sprintf("%s\n  %s | %s%s\n  %*s | %*s^", head, number, before, after,
		len(number), "", utf8.RuneCountInString(before), "")
}
