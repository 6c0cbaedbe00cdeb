// Package lines consumes the output of a program in bounded memory.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"sync"
)

// Splitter is a writer that hands on each line as it ends. It never fails, so
// a program that writes too much is not disturbed.
type Splitter struct {
	limit   int
	handle  func(line []byte, whole bool)
	pending []byte
	cut     bool
}

// NewSplitter returns a Splitter that calls handle with each line, without its
// "\n". Of a line over limit bytes it passes only the start, with whole false.
// The line is valid only during the call.
func NewSplitter(limit int, handle func(line []byte, whole bool)) *Splitter {
	return &Splitter{limit: limit, handle: handle}
}

func (s *Splitter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte{'\n'})
		if room := s.limit - len(s.pending); len(part) > room {
			part, s.cut = part[:room], true
		}
		s.pending = append(s.pending, part...)
		if ended {
			s.emit()
		}
		rest = after
	}
	return len(data), nil
}

// Flush hands on a last line that has no line break.
func (s *Splitter) Flush() {
	if len(s.pending) > 0 {
		s.emit()
	}
}

func (s *Splitter) emit() {
	s.handle(s.pending, !s.cut)
	s.pending, s.cut = s.pending[:0], false
}

// Head is a writer that keeps the first Limit bytes and discards the rest.
type Head struct {
	Limit int
	Data  []byte
	// Cut is set once something was discarded.
	Cut bool
}

func (h *Head) Write(data []byte) (int, error) {
	kept := data[:min(len(data), h.Limit-len(h.Data))]
	h.Data = append(h.Data, kept...)
	h.Cut = h.Cut || len(kept) < len(data)
	return len(data), nil
}

// Tail keeps the last Limit bytes of some lines. It is safe for concurrent use.
type Tail struct {
	Limit int

	mu   sync.Mutex
	data []byte
}

// Line adds a line. One that is not whole is left out: it may end in half a secret.
func (t *Tail) Line(line []byte, whole bool) {
	if !whole {
		line = []byte("(a line that is too long)")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(append(t.data, line[max(0, len(line)-t.Limit):]...), '\n')
	if len(t.data) > 2*t.Limit {
		// One byte more than the limit, so that Text can tell that it cuts.
		t.data = append(t.data[:0], t.data[len(t.data)-t.Limit-1:]...)
	}
}

// Text returns what was kept, and whether earlier text is missing.
func (t *Tail) Text() (text string, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	start := max(0, len(t.data)-t.Limit)
	return string(t.data[start:]), start > 0
}

// ErrTooLong is the error of Read for a line past its limit.
var ErrTooLong = errors.New("the line is over the limit")

// Read appends the next line, with its end, to buffer. Unlike a bufio.Scanner, it
// does not search a long line anew after each read.
func Read(reader *bufio.Reader, buffer []byte, limit int) ([]byte, error) {
	for {
		part, err := reader.ReadSlice('\n')
		if len(buffer)+len(part) > limit {
			return buffer, fmt.Errorf("%w of %d MiB", ErrTooLong, limit>>20)
		}
		if buffer = append(buffer, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return buffer, err
		}
	}
}
