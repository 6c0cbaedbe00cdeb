package process

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A helper such as tee may pass on the program's last output until it has been
	// silent for settleTime, and for at most maxSettles of those.
	settleTime = time.Second
	maxSettles = 10
	// drainTime bounds the wait for a process that left the group and still
	// holds a pipe.
	drainTime = time.Second
)

// streams copies between a program's pipes and the caller. os/exec would do
// that too, but its Wait cannot tell the program's exit from the end of a pipe
// that a forked child keeps open.
type streams struct {
	childEnds []*os.File
	outputs   []*os.File
	input     *os.File
	received  atomic.Bool
	reading   sync.WaitGroup
	writing   sync.WaitGroup
}

func connect(cmd *exec.Cmd, command Command) (*streams, error) {
	s := &streams{}
	var err error
	if cmd.Stdout, err = s.output(command.Stdout); err != nil {
		return s, err
	}
	if cmd.Stderr, err = s.output(command.Stderr); err != nil || command.Stdin == nil {
		return s, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return s, err
	}
	cmd.Stdin, s.input, s.childEnds = reader, writer, append(s.childEnds, reader)
	s.writing.Go(func() {
		_, _ = io.Copy(writer, command.Stdin) // a program need not read its input
		_ = writer.Close()
	})
	return s, nil
}

func (s *streams) output(to io.Writer) (io.Writer, error) {
	if to == nil {
		return nil, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.outputs, s.childEnds = append(s.outputs, reader), append(s.childEnds, writer)
	s.reading.Go(func() { _, _ = io.Copy(noting{to, &s.received}, reader) })
	return writer, nil
}

func (s *streams) closeChildEnds() { closeAll(s.childEnds) }

type noting struct {
	io.Writer
	wrote *atomic.Bool
}

func (n noting) Write(data []byte) (int, error) {
	n.wrote.Store(true)
	return n.Writer.Write(data)
}

// settle waits for the output pipes to end or fall silent, and reports whether they did.
func (s *streams) settle() bool {
	for range maxSettles {
		s.received.Store(false)
		if s.waitForOutput(settleTime) || !s.received.Load() {
			return true
		}
	}
	return false
}

func (s *streams) close() {
	s.waitForOutput(drainTime)
	closeAll(s.outputs)
	if s.input != nil {
		_ = s.input.Close()
	}
	s.reading.Wait()
	s.writing.Wait()
}

func (s *streams) waitForOutput(limit time.Duration) (ended bool) {
	done := make(chan struct{})
	go func() {
		s.reading.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
