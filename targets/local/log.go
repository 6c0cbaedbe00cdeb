package local

import (
	"io"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

// runLog stands in for a container's log. It stores nothing but what the
// request asks for, and a stream that nobody needs is not read at all.
type runLog struct {
	events    *records.EventLog
	tail      *lines.Tail
	splitters []*lines.Splitter
}

func newRunLog(request *targets.Request) *runLog {
	log := &runLog{}
	if request.Needs.Any(records.NeedEvents) {
		log.events = records.NewEventLog(request.Needs)
	}
	if request.KeepLog {
		log.tail = &lines.Tail{Limit: targets.LogTailBytes}
	}
	return log
}

// stream returns the writer for one output stream, or nil if there is no use for
// it. If set, handle gets each line too.
func (l *runLog) stream(handle func(line []byte, whole bool)) io.Writer {
	if handle == nil && l.events == nil && l.tail == nil {
		return nil
	}
	splitter := lines.NewSplitter(api.MaxMessageBytes, func(line []byte, whole bool) {
		if l.events != nil {
			l.events.Line(line, whole)
		}
		if l.tail != nil { // whole lines, so that the two streams cannot split a secret
			l.tail.Line(line, whole)
		}
		if handle != nil {
			handle(line, whole)
		}
	})
	l.splitters = append(l.splitters, splitter)
	return splitter
}

// flush ends the streams' last lines.
func (l *runLog) flush() {
	for _, splitter := range l.splitters {
		splitter.Flush()
	}
}

func (l *runLog) finish(seen *records.Observation) {
	seen.Events = l.events
	if l.tail != nil {
		seen.Log.Text, seen.Log.Cut = l.tail.Text()
	}
}
