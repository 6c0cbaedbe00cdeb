package process

import (
	"context"
	"io"
	"time"
)

// exitGrace is how long a piped program may take to end once its input has.
const exitGrace = time.Second

// Piped is a program that is spoken to over its standard input.
type Piped struct {
	Input io.WriteCloser
	// Exit and Err may be read once the program has ended.
	Exit Exit
	Err  error

	kill  context.CancelFunc
	ended chan struct{}
}

// StartPiped runs a command in the background, and calls ended when it has.
func StartPiped(command Command, ended func()) *Piped {
	stdin, input := io.Pipe()
	ctx, kill := context.WithCancel(context.Background())
	p := &Piped{Input: input, kill: kill, ended: make(chan struct{})}
	command.Stdin, command.exited = stdin, func() { _ = stdin.Close() }
	go func() {
		defer close(p.ended)
		p.Exit, p.Err = Run(ctx, command)
		command.exited()
		ended()
	}()
	return p
}

// Stop closes the program's input and waits for it, and kills it if it lingers.
// It may be called again, and concurrently.
func (p *Piped) Stop() {
	_ = p.Input.Close()
	overdue := time.AfterFunc(exitGrace, p.kill)
	<-p.ended
	overdue.Stop()
	p.kill()
}
