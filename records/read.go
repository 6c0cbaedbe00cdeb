package records

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
)

// MaxRecordBytes bounds one line of a file of records.
const MaxRecordBytes = 128 << 20

// errTorn is for the last line of a run that was killed.
var errTorn = errors.New("the last record is cut short; finish the run with --resume")

// Read yields the records in a file, which may come from Kontext's own runner.
// It ends at the first error.
func Read(path string) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		stopped := errors.New("stopped")
		err := eachLine(path, func(line []byte) error {
			record, err := Parse(line)
			if err == nil && !yield(record, nil) {
				return stopped
			}
			return err
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

// eachLine skips blank lines, and adds its place to handle's error.
func eachLine(path string, handle func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	var buffer []byte
	for number := 1; ; number++ {
		buffer, err = lines.Read(reader, buffer[:0], MaxRecordBytes)
		line, last := bytes.TrimSpace(bytes.TrimPrefix(buffer, []byte("\uFEFF"))), errors.Is(err, io.EOF) // each of several joined files may have a mark
		switch {
		case err != nil && !last:
		case len(line) == 0:
			err = nil
		case last && (line[0] == '{' || line[0] == 0) && !jsonx.Valid(line) && !bytes.Contains(line, []byte("\r")): // a power cut may leave zeros
			err = errTorn
		default:
			err = handle(line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
		if last {
			return nil
		}
	}
}

// Parse reads one line of a file of records. Its errors quote no value.
func Parse(line []byte) (*Record, error) {
	record := &Record{saved: true}
	err := jsonv2.Unmarshal(line, record, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if mistyped, ok := errors.AsType[*jsonv2.SemanticError](err); ok && mistyped.JSONPointer != "" {
		return nil, fmt.Errorf("the record's %s has a value of the wrong kind", mistyped.JSONPointer)
	}
	switch {
	case err != nil:
		return nil, errors.New("the line is not one JSON object; a file of records has one on each line")
	case record.Kind != Kind || record.CaseID == "":
		return nil, fmt.Errorf("the line is no %s with a caseId", Kind)
	case record.APIVersion != Version:
		return nil, fmt.Errorf("the record's apiVersion is not %s", Version)
	case record.Repeat == 0:
		record.adopt()
	}
	return record, nil
}

// adopt infers what a record from Kontext's runner does not say.
func (r *Record) adopt() {
	envelope := cmp.Or(r.Envelope, &Envelope{})
	for need, present := range map[Needs]bool{
		NeedPhase | NeedDuration: r.TerminalPhase != "", NeedResult: r.StatusResult != nil && !r.StatusOutput.IsTruncated(),
		NeedOutput: r.StatusOutput != nil, NeedUsage: r.StatusUsage != nil, NeedExitCode: r.PodExitCode != nil,
		NeedOutcome: envelope.Outcome != "", NeedErrorCode: envelope.Error.Code != "", NeedModel: envelope.Execution.Model != "",
		NeedTurns: envelope.Execution.Turns != nil, NeedToolCalls: envelope.Execution.ToolCalls != nil,
		NeedToolEvents | NeedToolDetails | NeedToolCount: len(r.Events.Tools) > 0 && !r.Events.Truncated,
	} {
		if present {
			r.Collected |= need
		}
	}
	for eventType, count := range r.Events.Counts {
		if count > 0 && !r.Events.Truncated {
			r.Collected |= NeedCount(eventType)
		}
	}
	if r.StatusOutput.IsTruncated() {
		r.OutputState = OutputTruncated
	}
	for i, grade := range r.Grades {
		r.Grades[i].Error = grade.Error || !grade.Pass && len(r.CollectionErrors) > 0
	}
}
