package dataset

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

const (
	// maxTitleRows is how many rows that are not blank may stand above the header.
	maxTitleRows = 20
	// headBytes must hold the header.
	headBytes = 256 << 10
)

// table reads delimited rows that are not blank.
type table struct {
	csv    *csv.Reader
	window *window
	// wellQuoted accepts a quote inside a plain cell, as people type it, but no
	// quoted cell that does not end properly: that would swallow the rows after it.
	wellQuoted *regexp.Regexp
	number     int
}

func newTable(text io.Reader, delimiter rune) *table {
	cell := fmt.Sprintf(`(?:"(?:[^"]|"")*"|[^"%[1]c\n][^%[1]c\n]*)?`, delimiter)
	t := &table{window: &window{source: text}, wellQuoted: regexp.MustCompile(fmt.Sprintf(`^%[1]s(?:%[2]c%[1]s)*\r?\n?$`, cell, delimiter))}
	t.csv = csv.NewReader(t.window)
	t.csv.Comma, t.csv.FieldsPerRecord, t.csv.LazyQuotes, t.csv.ReuseRecord = delimiter, -1, true, true
	return t
}

func (t *table) next() ([]string, error) {
	for {
		cells, err := t.csv.Read()
		if errors.Is(err, io.EOF) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("row %d: %w", t.number+1, err)
		}
		raw := t.window.take(t.csv.InputOffset())
		row := bytes.TrimLeft(raw, "\r\n")
		t.number += 1 + bytes.Count(raw[:len(raw)-len(row)], []byte("\n"))
		if bytes.IndexByte(row, '"') >= 0 && !t.wellQuoted.Match(row) {
			return nil, fmt.Errorf(`row %d: a cell starts with a quote and does not end with one; put quotes around the whole cell, and write "" for a quote inside it`, t.number)
		}
		if cause := undecodable(row); cause != "" {
			return nil, &RowError{t.number, cause}
		}
		if len(trimmed(cells)) > 0 {
			return cells, nil
		}
	}
}

// trimmed drops the blank cells at the end of a row.
func trimmed(cells []string) []string {
	for len(cells) > 0 && textx.Blank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// header is a row that may name the columns.
type header struct {
	delimiter     rune
	number, found int
	names         []string
	places        []int
	err           error
	// padded is the greater of the header's and the first row's number of cells.
	padded *int
}

// findHeader returns the first row that names the most columns, under the
// delimiter that splits it furthest.
func findHeader(head []byte, delimiters string, columns []string) (header, error) {
	best, failure := header{found: -1}, error(nil)
	for _, delimiter := range delimiters {
		t := newTable(bytes.NewReader(head), delimiter)
		for range maxTitleRows + 1 {
			cells, err := t.next()
			if err != nil {
				if failure == nil && !errors.Is(err, io.EOF) && t.window.offset < headBytes {
					failure = err
				}
				break
			}
			h := header{delimiter: delimiter, number: t.number, names: slices.Clone(cells)}
			h.places, h.found, h.err = locate(columns, cells)
			wider := len(trimmed(cells)) > len(trimmed(best.names)) && (h.number <= best.number || h.found == 0 && len(trimmed(best.names)) == 1)
			if h.found > best.found || h.found == best.found && wider {
				best = h
			}
		}
	}
	switch {
	case best.found <= 0 && failure != nil:
		return best, failure
	case best.found < 0:
		return best, io.EOF
	case best.err != nil:
		return best, fmt.Errorf("row %d, the header: %w", best.number, best.err)
	}
	return best, nil
}

func readTable(text io.Reader, delimiters string, columns []string, yield func(Row, error) bool) {
	buffered := bufio.NewReaderSize(text, headBytes)
	head, _ := buffered.Peek(headBytes) // an error comes again with the read
	if text = buffered; bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		text, head = lineFeeds{buffered}, bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	h, err := findHeader(head, delimiters, columns)
	if err != nil {
		if !errors.Is(err, io.EOF) {
			yield(Row{}, err)
		}
		return
	}
	for t := newTable(text, h.delimiter); ; {
		cells, err := t.next()
		_, inRow := errors.AsType[*RowError](err)
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			if !yield(Row{}, err) || !inRow {
				return
			}
		case t.number > h.number && !yield(h.row(t.number, cells)):
			return
		}
	}
}

func (h *header) row(number int, cells []string) (Row, error) {
	// A cell too many, even a blank one, may come from a delimiter in a value, unless every row has it.
	width := max(len(cells), len(h.names))
	if h.padded == nil && len(trimmed(cells)) <= len(trimmed(h.names)) {
		h.padded = &width
	}
	switch {
	case h.padded != nil && width < *h.padded:
		return Row{}, &RowError{number, fmt.Sprintf("the first row has more cells than this one and the header; put a value that holds %q in quotes", h.delimiter)}
	case len(trimmed(cells)) > len(trimmed(h.names)), width > *h.padded:
		return Row{}, &RowError{number, fmt.Sprintf("it has more cells than the header in row %d; put a value that holds %q in quotes", h.number, h.delimiter)}
	case slices.Equal(cells, h.names):
		return Row{}, &RowError{number, "it repeats the header"}
	}
	row := Row{Number: number, Values: make([]string, len(h.places))}
	for i, place := range h.places {
		if place >= len(cells) {
			return Row{}, &RowError{number, fmt.Sprintf("it ends before column %q", strings.TrimSpace(h.names[place]))}
		}
		row.Values[i] = cells[place]
	}
	return row, nil
}

// lineFeeds reads a file whose lines end in a carriage return alone.
type lineFeeds struct{ io.Reader }

func (l lineFeeds) Read(buffer []byte) (int, error) {
	n, err := l.Reader.Read(buffer)
	copy(buffer, bytes.ReplaceAll(buffer[:n], []byte("\r"), []byte("\n")))
	return n, err
}
