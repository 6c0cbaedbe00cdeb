package process

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// UntilInterrupted returns a context that ends when this program is asked to
// stop. A reader that goes away, as in "| head", no longer ends the program.
func UntilInterrupted() (context.Context, context.CancelFunc) {
	// Unlike signal.Ignore, this is not inherited by children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), stops...)
}
