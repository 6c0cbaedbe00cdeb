// Package process runs a program in a process group of its own and sees to it
// that nothing of the group outlives the call.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// stopGrace is how long a cancelled program may take to exit by itself.
const stopGrace = 2 * time.Second

// Command is a program to run.
type Command struct {
	Argv []string
	Dir  string
	// Env is the whole environment; nothing is inherited.
	Env []string
	// A nil stream is connected to the null device.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals are passed on to the program.
	Signals <-chan os.Signal

	// exited, if set, ends a read of Stdin that could block.
	exited func()
}

// Exit is how a program ended.
type Exit struct {
	// Code is the exit code, or 128 plus the signal that killed the program.
	Code int
	// At is when the program exited, or was told to stop.
	At time.Time
	// Stopped is set when the context ended before the program did.
	Stopped bool
	// OutputCut is set when what the program left behind was still writing as it was killed.
	OutputCut bool
}

// Run starts the command and waits for it. When ctx ends, the group is asked to
// terminate and, after a short grace, killed. The error is for a program that
// could not be started. No stream is used after Run returns.
func Run(ctx context.Context, command Command) (Exit, error) {
	path, err := Find(command.Argv[0], command.Dir, command.Env)
	if err != nil {
		return Exit{}, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{path}, command.Argv[1:]...), Dir: command.Dir,
		Env:         append([]string{}, command.Env...), // nil would inherit ours
		SysProcAttr: groupAttributes(),
	}
	streams, err := connect(cmd, command)
	defer streams.close()
	if command.exited != nil {
		defer command.exited()
	}
	if err == nil {
		err = cmd.Start()
	}
	streams.closeChildEnds()
	if err != nil {
		return Exit{}, err
	}

	exit := wait(ctx, cmd, command.Signals)
	if !exit.Stopped {
		exit.OutputCut = !streams.settle()
	}
	killGroup(cmd.Process)
	return exit, nil
}

func wait(ctx context.Context, cmd *exec.Cmd, signals <-chan os.Signal) Exit {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the exit code says it all: the streams are plain files
	}()
	for ctx.Err() == nil {
		select {
		case <-exited:
			return Exit{Code: exitCode(cmd.ProcessState), At: time.Now()}
		case signal := <-signals:
			_ = cmd.Process.Signal(signal) // it may just have exited
		case <-ctx.Done():
		}
	}
	stoppedAt := time.Now()
	terminateGroup(cmd.Process)
	select {
	case <-exited:
	case <-time.After(stopGrace):
		killGroup(cmd.Process)
		<-exited
	}
	return Exit{Code: exitCode(cmd.ProcessState), At: stoppedAt, Stopped: true}
}

// Find returns the absolute path of a program as a shell in dir with env would
// find it. Links stay unresolved: a virtualenv's interpreter depends on that.
func Find(program, dir string, env []string) (string, error) {
	folders, place := []string{""}, ""
	if filepath.Base(program) == program {
		folders, place = filepath.SplitList(lookup(env, "PATH")), " on PATH"
	}
	for _, folder := range folders {
		path := filepath.Join(folder, program)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
		if _, err := os.Stat(path); err == nil && place == "" {
			return "", fmt.Errorf("%q is not an executable file", program)
		}
	}
	return "", fmt.Errorf("program %q was not found%s", program, place)
}

// lookup returns a variable's value; as in os/exec, the last entry wins.
func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Inherit returns NAME=value for each of the named variables that is set.
func Inherit(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
