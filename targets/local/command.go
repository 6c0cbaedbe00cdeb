package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/capture"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
)

// command runs the spec's command as a process group.
func (r *run) command(ctx context.Context) (end api.Termination, finished bool) {
	goalFits := len(r.Spec.Goal) <= api.MaxGoalVariableBytes
	if !goalFits {
		delete(r.env, api.EnvGoal)
	}
	command, err := r.prepareCommand()
	if err != nil {
		r.CompletedAt = time.Now()
		r.Failf("cannot prepare the run's folder: %v", err)
		return end, true
	}
	goal := &input{text: strings.NewReader(r.Spec.Goal)}
	if r.Spec.Runtime.IsScript() || !goalFits {
		command.Stdin = goal
	}
	handle, conclude := r.results()
	command.Stdout, command.Stderr = r.log.stream(handle), r.log.stream(nil)

	exit, err := process.Run(ctx, command)
	r.log.flush()
	r.CompletedAt = exit.At
	switch {
	case err != nil:
		r.CompletedAt, r.Hint = time.Now(), err.Error()
		if r.Spec.Runtime.Result == nil {
			r.Failf("the command could not be started: %v", err)
		}
		return capture.StartFailure(err), true
	case exit.Stopped:
		return end, false
	case exit.OutputCut:
		r.Lacks(records.NeedAnswer|records.NeedEvents, "a process that the command left behind was still writing to its output, which is therefore not whole")
	case !goalFits && !goal.taken:
		r.Failf("the goal is over the 128 KiB that %s can hold, and the command did not read it from standard input", api.EnvGoal)
	}
	return conclude(exit.Code), true
}

// input notes whether a command took more of its goal than a pipe holds.
type input struct {
	text  *strings.Reader
	taken bool
}

func (i *input) Read(buffer []byte) (int, error) {
	n, err := i.text.Read(buffer)
	i.taken = errors.Is(err, io.EOF)
	return n, err
}

// prepareCommand lays out the run's folder and returns the process to start.
func (r *run) prepareCommand() (process.Command, error) {
	r.env[api.EnvTerminationPath] = filepath.Join(r.folder, "termination-log")
	errs := []error{os.WriteFile(r.env[api.EnvTerminationPath], nil, 0o600)}
	knowledge := filepath.Join(r.folder, "knowledge")
	if files := r.target.knowledge(r.Request); files != nil {
		r.env[api.EnvKnowledgePath] = knowledge
		errs = append(errs, os.Mkdir(knowledge, 0o700))
		for name, text := range files {
			errs = append(errs, os.WriteFile(filepath.Join(knowledge, name), []byte(text), 0o400))
		}
	}
	command := process.Command{
		Argv: slices.Concat(r.Spec.Runtime.Command, r.Spec.Runtime.Args),
		Dir:  r.target.config.Workdir,
		Env:  targets.Inherited(),
	}
	if !r.Spec.Runtime.IsScript() { // a stand-in for the container that it was written for
		command.Dir = filepath.Join(r.folder, "work")
		command.Env = append(command.Env, "HOME="+command.Dir, "TMPDIR="+command.Dir)
		errs = append(errs, os.Mkdir(command.Dir, 0o700))
		paths := strings.NewReplacer(api.TerminationPath, r.env[api.EnvTerminationPath], api.KnowledgePath, knowledge)
		for i, argument := range command.Argv {
			command.Argv[i] = api.Expand(paths.Replace(argument), r.env)
		}
	}
	for name, value := range r.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command, errors.Join(errs...)
}

// results returns what reads the command's standard output, if anything does,
// and what makes a termination of its exit code.
func (r *run) results() (handle func(line []byte, whole bool), conclude func(exitCode int) api.Termination) {
	if wanted := r.Spec.Runtime.Result; wanted != nil {
		result := &capture.Result{Format: wanted.Format}
		return result.Line, func(exitCode int) api.Termination {
			envelope := result.Envelope(exitCode)
			if _, unusable := result.Reported(); unusable != nil && exitCode == 0 {
				r.Hint = unusable.Message
			}
			return api.Termination{ExitCode: exitCode, Envelope: envelope}
		}
	}
	stdout := &lines.Head{Limit: api.MaxAnswerBytes + len("\r\n")}
	if r.Spec.Runtime.IsScript() && r.Needs.Any(records.NeedAnswer) {
		handle = func(line []byte, whole bool) {
			if event, _ := api.ParseEvent(line); event == nil || !whole {
				_, _ = stdout.Write(line)
				_, _ = stdout.Write([]byte{'\n'})
			}
		}
	}
	return handle, func(exitCode int) api.Termination {
		message := r.terminationMessage()
		end := api.ParseTermination(exitCode, message)
		switch answer := bytes.TrimRight(stdout.Data, "\r\n"); {
		case len(message) > 0:
		case stdout.Cut:
			end.Output = api.TruncatedOutput()
		case len(answer) > 0:
			end.Output = api.TextOutput(string(answer))
		}
		return end
	}
}

func (r *run) terminationMessage() []byte {
	path := r.env[api.EnvTerminationPath]
	switch info, err := os.Stat(path); {
	case err != nil || !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	case info.Size() > api.MaxMessageBytes:
		r.Failf("the termination message is over %d MiB", api.MaxMessageBytes>>20)
		return nil
	}
	message, err := os.ReadFile(path)
	if err != nil {
		r.Failf("cannot read the termination message: %v", err)
	}
	return bytes.TrimSpace(message)
}
