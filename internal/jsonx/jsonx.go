// Package jsonx holds the JSON conventions that every wire format here shares.
package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/google/renameio/v2/maybe"
)

// Line encodes v as one line of JSON, with its newline and without HTML escapes.
func Line[T any](v T) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return buffer.Bytes(), err
}

// Must encodes a value whose type always has a JSON form, and panics otherwise.
func Must[T any](v T) json.RawMessage {
	line, err := Line(v)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", v, err))
	}
	return line[:len(line)-1]
}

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
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return Must(v), nil
}

// WriteFile replaces the file at path with v, indented, in one step.
func WriteFile[T any](path string, v T) error {
	var indented bytes.Buffer
	line, err := Line(v)
	if err == nil {
		err = json.Indent(&indented, line, "", "  ")
	}
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, indented.Bytes(), 0o644)
}
