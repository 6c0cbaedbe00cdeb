package process

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// settleTime lets a helper such as tee pass on the program's last output.
	settleTime = 100 * time.Millisecond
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
	s.reading.Go(func() { _, _ = io.Copy(to, reader) })
	return writer, nil
}

func (s *streams) closeChildEnds() { closeAll(s.childEnds) }

// settle waits briefly for the output pipes to end.
func (s *streams) settle() { s.waitForOutput(settleTime) }

func (s *streams) close() {
	s.waitForOutput(drainTime)
	closeAll(s.outputs)
	if s.input != nil {
		_ = s.input.Close()
	}
	s.reading.Wait()
	s.writing.Wait()
}

func (s *streams) waitForOutput(limit time.Duration) {
	done := make(chan struct{})
	go func() {
		s.reading.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
