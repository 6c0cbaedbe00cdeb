package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/capture"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// ExitReporterFailed is the exit code for a fault of the reporter's own.
const ExitReporterFailed = 125

// Report runs a command, passes its output and signals through, writes the
// envelope of its standard output, and returns its exit code.
func Report(format api.ResultFormat, argv []string, stdout, stderr io.Writer) int {
	signals := make(chan os.Signal, len(process.Forwarded))
	signal.Notify(signals, process.Forwarded...)
	defer signal.Stop(signals)

	started := time.Now()
	result := &capture.Result{Format: format}
	splitter := lines.NewSplitter(api.MaxMessageBytes, result.Line)
	env := environment()
	masks := newMasks(env, providerKeys(env))
	out, errOut := &maskedStream{masks: masks, out: stdout}, &maskedStream{masks: masks, out: stderr}
	exit, err := process.Run(context.Background(), process.Command{
		Argv: argv, Env: os.Environ(), Signals: signals, Stdout: io.MultiWriter(splitter, out), Stderr: errOut,
	})
	splitter.Flush()
	out.flush(len(out.pending))
	errOut.flush(len(errOut.pending))
	end := api.Termination{ExitCode: exit.Code, Envelope: result.Envelope(exit.Code)}
	if err != nil {
		fmt.Fprintln(stderr, "kontext-agent:", err)
		end = capture.StartFailure(err)
	}

	if end.Envelope.Timing == nil { // finer than the whole seconds of a Pod's status
		end.Envelope.Timing = &api.Timing{DurationMillis: new(time.Since(started).Milliseconds())}
	}

	envelope := masks.envelope(end.Envelope)
	if whole := jsonx.Must(envelope); len(whole) > api.MaxTerminationBytes { // for longOutput: log
		fmt.Fprintf(stdout, "\n%s %s\n", api.EnvelopePrefix, whole)
	}
	if !writeTermination(env, envelope.Fit(), stderr) {
		return ExitReporterFailed
	}
	return end.ExitCode
}

// ReportFault writes the envelope of a reporter that was started wrongly.
func ReportFault(cause error, stderr io.Writer) int {
	fmt.Fprintln(stderr, "kontext-agent:", cause)
	writeTermination(environment(), api.FailedEnvelope(api.Errorf(api.CodeReporter, "%v", cause)).Fit(), stderr)
	return ExitReporterFailed
}

// Install copies this program to path, for another container of the Pod to run.
func Install(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(self)
	if err != nil {
		return err
	}
	defer source.Close()
	installed, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(installed, source)
	return errors.Join(err, installed.Close())
}
