// Package console shows a run to the person who started it: live on a
// terminal, and as plain lines anywhere else.
package console

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// style is the parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	green  style = "1;32"
	red    style = "1;31"
	yellow style = "1;33"
	faint  style = "2"
)

// span is some text in one style.
type span struct {
	style style
	text  string
}

// screen writes lines above an optional status line. Whatever it is given
// stays text: the only control sequences that it writes are its own.
type screen struct {
	out io.Writer
	// terminal is nil unless lines can be redrawn.
	terminal *os.File
	colour   bool
	status   bool // whether a status line is showing
}

func newScreen(out io.Writer) *screen {
	s := &screen{out: out}
	file, isFile := out.(*os.File)
	if isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("CI") == "" {
		s.terminal, s.colour = file, os.Getenv("NO_COLOR") == ""
	}
	return s
}

const eraseLine = "\r\x1b[K"

func (s *screen) line(spans ...span) {
	var line strings.Builder
	if s.status {
		line.WriteString(eraseLine)
		s.status = false
	}
	for _, span := range spans {
		if text := textx.Printable(span.text); s.colour && span.style != plain {
			fmt.Fprintf(&line, "\x1b[%sm%s\x1b[0m", span.style, text)
		} else {
			line.WriteString(text)
		}
	}
	fmt.Fprintln(s.out, textx.Inert(line.String()))
}

func (s *screen) linef(format string, args ...any) { s.line(span{plain, fmt.Sprintf(format, args...)}) }

// showStatus draws a line of ASCII that the next one replaces.
func (s *screen) showStatus(text string) {
	const usualWidth = 80
	width, _, _ := term.GetSize(int(s.terminal.Fd()))
	fmt.Fprint(s.out, eraseLine, textx.Clip(text, cmp.Or(width, usualWidth)-1))
	s.status = true
}
