// Package dataset streams the rows of CSV, TSV, JSONL and JSON files as text.
package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRowBytes bounds one row.
const MaxRowBytes = 16 << 20

// Row holds the values of the columns that were asked for, exactly as typed.
type Row struct {
	// Number is the row as a spreadsheet counts it, the line of a JSONL file, or
	// the place in a JSON list, all from 1.
	Number int
	Values []string
}

// RowError is a fault in one row. Later rows may still be read.
type RowError struct {
	Number int
	Cause  string
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Number, e.Cause) }

// Dataset is a file and the columns to read from it.
type Dataset struct {
	Path    string
	Columns []string

	digest *uint64 // of the first whole pass
}

var digestSeed = maphash.MakeSeed()

// Rows reads the file anew, and skips blank rows. It ends with an error if the
// file is not the one that an earlier pass read.
func (d *Dataset) Rows(yield func(Row, error) bool) {
	file, err := os.Open(d.Path)
	if err != nil {
		yield(Row{}, err)
		return
	}
	defer file.Close()
	var digest maphash.Hash
	digest.SetSeed(digestSeed)
	sound := true
	for row, err := range Read(io.TeeReader(file, &digest), filepath.Ext(d.Path), d.Columns) {
		if sound = sound && err == nil; !yield(row, err) {
			return
		}
	}
	switch {
	case !sound:
	case d.digest == nil:
		d.digest = new(digest.Sum64())
	case *d.digest != digest.Sum64():
		yield(Row{}, errors.New("the file changed while the suite was using it"))
	}
}

// Read yields the rows of a file with this extension. A column is found under
// any letter case and spacing of its name.
func Read(source io.Reader, extension string, columns []string) iter.Seq2[Row, error] {
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	return func(yield func(Row, error) bool) {
		switch strings.ToLower(extension) {
		case ".csv":
			readTable(text, ",;\t", columns, yield)
		case ".tsv":
			readTable(text, "\t", columns, yield)
		case ".json", ".jsonl", ".ndjson":
			readObjects(text, columns, yield)
		default:
			yield(Row{}, errors.New("a dataset's name must end in .csv, .tsv, .jsonl or .json; save a spreadsheet as CSV"))
		}
	}
}

// window bounds a row, and remembers what a parser has read until it is taken.
type window struct {
	source io.Reader
	held   []byte
	offset int64 // of held
}

var errRowTooLong = fmt.Errorf("it is over the limit of %d MiB; is a quote left open?", MaxRowBytes>>20)

func (w *window) Read(buffer []byte) (int, error) {
	const readAhead = 64 << 10
	if len(w.held) > MaxRowBytes+readAhead {
		return 0, errRowTooLong
	}
	n, err := w.source.Read(buffer[:min(len(buffer), readAhead)])
	w.held = append(w.held, buffer[:n]...)
	return n, err
}

// take returns the text since the last call, up to an offset in the source.
func (w *window) take(end int64) []byte {
	taken := w.held[:end-w.offset]
	w.held, w.offset = w.held[len(taken):], end
	return taken
}

// undecodable says why a row's bytes are not text, or returns "".
func undecodable(raw []byte) string {
	if bytes.IndexByte(raw, 0) >= 0 {
		return "it holds a NUL byte; save the file as UTF-8 text"
	}
	if utf8.Valid(raw) {
		return ""
	}
	for {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			return fmt.Sprintf("byte 0x%02X is not UTF-8; save the file as UTF-8 (\"CSV UTF-8\" in a spreadsheet)", raw[0])
		}
		raw = raw[size:]
	}
}
