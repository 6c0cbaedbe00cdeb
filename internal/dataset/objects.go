package dataset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

// readObjects reads a JSON list of objects, or objects one after another.
func readObjects(text io.Reader, columns []string, yield func(Row, error) bool) {
	source := &window{source: text}
	decoder, reader := json.NewDecoder(source), objectReader{columns: columns}
	inList := decoder.More() && source.held[decoder.InputOffset()] == '['
	if inList {
		_, _ = decoder.Token() // the bracket
	}
	line, count := 1, 0
	// number must be called once the decoder has skipped the space before a row.
	number := func() int {
		line += bytes.Count(source.take(decoder.InputOffset()), []byte("\n"))
		if inList {
			return count + 1
		}
		return line
	}
	var object json.RawMessage
	for ; decoder.More(); count++ {
		at := number()
		if err := decoder.Decode(&object); err != nil {
			yield(Row{}, fmt.Errorf("row %d: %w", at, syntaxError(err)))
			return
		}
		if !yield(reader.row(at, object)) {
			return
		}
	}
	at := number()
	_, err := decoder.Token()
	if inList && err == nil {
		_, err = decoder.Token()
	} else if inList {
		err = io.ErrUnexpectedEOF
	}
	if !errors.Is(err, io.EOF) {
		yield(Row{}, fmt.Errorf("row %d: %w", at, syntaxError(cmp.Or(err, errors.New("text follows the list")))))
	}
}

func syntaxError(err error) error {
	if errors.Is(err, errRowTooLong) {
		return err
	}
	return fmt.Errorf("invalid JSON: %w", err)
}

// objectReader locates the columns again only when a row's keys differ from the last one's.
type objectReader struct {
	columns       []string
	keys, located []string
	values        []gjson.Result
	places        []int
	err           error
}

func (r *objectReader) row(number int, raw []byte) (Row, error) {
	object := gjson.ParseBytes(raw)
	if cause := undecodable(raw); cause != "" {
		return Row{}, &RowError{number, cause}
	}
	if !object.IsObject() {
		return Row{}, &RowError{number, "it is not a JSON object"}
	}
	r.keys, r.values = r.keys[:0], r.values[:0]
	for key, value := range object.ForEach {
		r.keys, r.values = append(r.keys, key.Str), append(r.values, value)
	}
	if r.located == nil || !slices.Equal(r.keys, r.located) {
		r.located = append([]string{}, r.keys...)
		r.places, _, r.err = locate(r.columns, r.keys)
	}
	if r.err != nil {
		return Row{}, &RowError{number, r.err.Error()}
	}
	row := Row{Number: number, Values: make([]string, len(r.places))}
	for i, place := range r.places {
		switch value := r.values[place]; value.Type {
		case gjson.Null:
		case gjson.String:
			row.Values[i] = value.Str
		case gjson.JSON:
			row.Values[i] = value.Get("@ugly").Raw
		default:
			row.Values[i] = value.Raw
		}
	}
	return row, nil
}
