// Package strictyaml decodes YAML into Go values and reports every mistake,
// each with its place in the file.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes bounds one YAML file.
const MaxFileBytes = 16 << 20

// maxSeparators bounds the values that are parsed, each of which takes far more memory than its text.
const maxSeparators = 1_000_000

// File is a parsed YAML file and the mistakes found in it so far.
type File struct {
	// Documents holds the documents that are not empty, with aliases and merge
	// keys resolved. It is nil if the file could not be parsed.
	Documents []Node

	path string
	// data is the file as it was read, and source its text in UTF-8.
	data, source []byte
	hideSource   bool
	concealed    []string
	problems     []Problem
	reported     map[Problem]*rows
	explained    map[explanation]bool
	mistakes     int
}

// Open reads and parses a file. The error is for a file that cannot be read;
// mistakes inside it are reported by Err.
func Open(path string) (*File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	data, err := io.ReadAll(io.LimitReader(handle, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, MaxFileBytes>>20)
	}
	if bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte(",")) > maxSeparators {
		return nil, fmt.Errorf("%s is over the limit of %d lines and commas; put its cases in a dataset", path, maxSeparators)
	}
	return Parse(path, data), nil
}

// Parse parses data, which path names in messages.
func Parse(path string, data []byte) *File {
	file := &File{path: path, data: data, reported: map[Problem]*rows{}, explained: map[explanation]bool{}}
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	file.source = source
	if err == nil {
		err = file.parse()
	}
	if err != nil {
		file.Documents = nil
		file.syntaxError(err)
	}
	return file
}

func (f *File) parse() error {
	loader, err := yaml.NewLoader(bytes.NewReader(f.source))
	if err != nil {
		return err
	}
	resolver := newResolver(f)
	f.Documents = []Node{}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, content := range document.Content {
			resolved, err := resolver.resolve(content, 1)
			if err != nil {
				return err
			}
			if root := (Node{file: f, yaml: resolved}); root.Exists() {
				f.Documents = append(f.Documents, root)
			}
		}
	}
}

func (f *File) syntaxError(err error) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		f.report(1, 1, err.Error())
		return
	}
	line, column, message := load.Mark.Line, load.Mark.Column, load.Message
	if load.Stage == yaml.ReaderStage { // the reader knows only a byte offset
		before := f.source[:min(load.Mark.Index, len(f.source))]
		line = 1 + bytes.Count(before, []byte("\n"))
		column = 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
		message += "; save the file as UTF-8 text"
	}
	if start := load.ContextMark.Line; load.ContextMsg != "" && start != line {
		message += fmt.Sprintf(" (%s that starts on line %d)", load.ContextMsg, start)
	}
	text := sourceLine(f.lines(), line)
	switch {
	case strings.Contains(text, "${") && strings.Contains(load.ContextMsg, "flow"):
		message += `; inside {} or [], put a placeholder in quotes: "${name}"`
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		message += "; indent with spaces, not tabs"
	case strings.Contains(message, "mapping values are not allowed"):
		message += `; check the indentation, and put text that holds ": " in quotes`
	}
	f.report(max(line, 1), max(column, 1), "invalid YAML: "+message)
}

// Bytes returns the file as it was read.
func (f *File) Bytes() []byte { return f.data }

// Contains reports whether the file's text holds word.
func (f *File) Contains(word string) bool { return bytes.Contains(f.source, []byte(word)) }

// HideSource keeps source lines out of messages, for a file that holds secrets.
func (f *File) HideSource() { f.hideSource = true }

// Conceal replaces text with asterisks wherever a message shows a source line.
func (f *File) Conceal(text string) { f.concealed = append(f.concealed, text) }

// Errorf reports a mistake in the file as a whole.
func (f *File) Errorf(format string, args ...any) { f.report(1, 1, fmt.Sprintf(format, args...)) }

// report returns nil for a mistake that will not be shown.
func (f *File) report(line, column int, message string) *rows {
	f.mistakes++
	// A mistake under an anchor is met once for each alias.
	problem := Problem{Path: f.path, Line: line, Column: column, Message: message}
	if len(f.problems) <= maxProblems && f.reported[problem] == nil {
		f.reported[problem] = &rows{}
		f.problems = append(f.problems, problem)
	}
	return f.reported[problem]
}

// Mistakes counts every mistake so far, those that are not shown too.
func (f *File) Mistakes() int { return f.mistakes }

// Saturated reports whether further mistakes would no longer be shown.
func (f *File) Saturated() bool { return len(f.problems) > maxProblems }
