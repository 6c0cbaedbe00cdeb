package local

import (
	"io"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/targets"
)

// runLog joins a run's output streams line by line, as a container's log does.
type runLog struct {
	*targets.Log
	splitters []*lines.Splitter
}

// stream returns the writer for one output stream, or nil if there is no use for
// it. If set, handle gets each line too.
func (l *runLog) stream(handle func(line []byte, whole bool)) io.Writer {
	if handle == nil && !l.Wanted() {
		return nil
	}
	splitter := lines.NewSplitter(api.MaxMessageBytes, func(line []byte, whole bool) {
		l.Line(line, whole)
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
