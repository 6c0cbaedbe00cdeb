// Package jsonx holds the JSON conventions that every wire format here shares.
package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"
)

// options give what encoding/json would without HTML escapes, several times faster.
var options = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// Line encodes v as one line of JSON, with its newline.
func Line[T any](v T) ([]byte, error) {
	line, err := jsonv2.Marshal(v, options)
	return append(line, '\n'), err
}

// Must encodes a value whose type always has a JSON form, and panics otherwise.
func Must[T any](v T) json.RawMessage {
	encoded, err := jsonv2.Marshal(v, options)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", v, err))
	}
	return encoded
}

// Decode is json.Unmarshal, several times faster.
func Decode[T any](data []byte, into *T) error { return jsonv2.Unmarshal(data, into, options) }

// Strict decodes exactly one JSON value and refuses fields that T lacks.
func Strict[T any](data []byte) (T, error) {
	var v T
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&v); err != nil {
		return v, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return v, errors.New("text follows the JSON value")
	}
	return v, nil
}

// Canonical rewrites JSON with sorted keys and uniform escapes. Numbers keep
// their digits.
func Canonical(data json.RawMessage) (json.RawMessage, error) {
	var v any
	decoder := jsonv1.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return Must(v), nil
}

// Indented is Must for people to read, with a final newline.
func Indented[T any](v T) []byte {
	var indented bytes.Buffer
	_ = json.Indent(&indented, Must(v), "", "  ") // which is valid
	return append(indented.Bytes(), '\n')
}

// WriteFile replaces the file at path with v, indented, in one step.
func WriteFile[T any](path string, v T) error { return maybe.WriteFile(path, Indented(v), 0o644) }

// Valid reports whether text is one JSON value. Unlike gjson's check, it cannot
// be made to overflow the stack.
func Valid[T ~string | ~[]byte](text T) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Count returns a whole number, or nil for a value that is absent or no number.
func Count(value gjson.Result) *int64 {
	if value.Type != gjson.Number {
		return nil
	}
	return new(value.Int())
}
