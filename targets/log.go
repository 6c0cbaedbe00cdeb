package targets

import (
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/records"
)

// Log reads a run's log, and stores nothing but what the request asks for. It is
// safe for concurrent use.
type Log struct {
	events *records.EventLog
	tail   *lines.Tail
}

// NewLog returns the Log for a request.
func NewLog(request *Request) *Log {
	log := &Log{}
	if request.Needs.Any(records.NeedEvents) {
		log.events = records.NewEventLog(request.Needs, request.ToolArguments)
	}
	if request.KeepLog {
		log.tail = &lines.Tail{Limit: LogTailBytes}
	}
	return log
}

// Wanted reports whether there is any use in reading the log.
func (l *Log) Wanted() bool { return l.events != nil || l.tail != nil }

// Line takes one line, or only the start of a line that is too long.
func (l *Log) Line(line []byte, whole bool) {
	if l.events != nil {
		l.events.Line(line, whole)
	}
	if l.tail != nil {
		l.tail.Line(line, whole)
	}
}

// Finish adds what was kept to an observation.
func (l *Log) Finish(seen *records.Observation) {
	seen.Events = l.events
	if l.tail != nil {
		seen.Log.Kept = true
		seen.Log.Text, seen.Log.Cut = l.tail.Text()
	}
}
