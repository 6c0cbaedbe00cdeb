package process

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// UntilInterrupted returns a context that ends when this program is asked to
// stop. Once its children have had their grace, a second request ends it at
// once. A reader that goes away, as in "| head", no longer ends the program.
func UntilInterrupted() (context.Context, context.CancelFunc) {
	// Unlike signal.Ignore, this is not inherited by children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stops...)
	context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace+time.Second, stop) })
	return ctx, stop
}
