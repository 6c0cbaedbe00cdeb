package judge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/revision"
	"github.com/kontext-eval/kontext-eval/internal/scratch"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/records"
)

const (
	maxInputBytes = 64 << 10
	maxReplyBytes = 16 << 10
)

// Command is a judge that is a shell command. Its standard error is discarded. It must be closed.
type Command struct {
	script  string
	env     []string
	timeout time.Duration
	scratch *scratch.Space
	// identity covers the scripts that it names and its settings too.
	identity string
	// Credentials are the secret values among the variables that it is given.
	Credentials []string
}

// NewCommand returns a judge that gets PATH, the locale and the named variables.
func NewCommand(script string, variables []string, timeout time.Duration) (*Command, error) {
	command := &Command{script: script, timeout: timeout, scratch: scratch.New()}
	command.env = append(process.Inherit("PATH", "LANG", "LC_ALL"), command.scratch.Variable())
	command.identity = script + new(revision.Scripts).Digest("", []string{script})
	for _, name := range variables {
		value, set := os.LookupEnv(name)
		switch {
		case !api.IsEnvName(name):
			return nil, errors.New("--judge-env takes the name of a variable, such as JUDGE_KEY, without its value")
		case !set:
			return nil, fmt.Errorf("--judge-env names %s, which is not set", name)
		case secrets.IsCredential(name, value):
			command.Credentials = append(command.Credentials, value)
		}
		command.env, command.identity = append(command.env, name+"="+value), command.identity+secrets.Setting(name, value)
	}
	return command, nil
}

type commandInput struct {
	Suite         string                `json:"suite"`
	CaseID        string                `json:"caseId"`
	Description   string                `json:"description,omitempty"`
	Goal          string                `json:"goal"`
	Rubric        string                `json:"rubric,omitempty"`
	TerminalPhase api.Phase             `json:"terminalPhase,omitempty"`
	StatusResult  *string               `json:"statusResult,omitempty"`
	StatusOutput  *api.Output           `json:"statusOutput,omitempty"`
	Envelope      *records.Envelope     `json:"envelope,omitempty"`
	EventCounts   map[api.EventType]int `json:"eventCounts,omitempty"`
	Grades        []records.Grade       `json:"deterministicGrades"`
}

// String implements runner.Judge.
func (c *Command) String() string { return c.identity }

// Close kills what escaped its process group.
func (c *Command) Close() error { return c.scratch.Close() }

// Judge implements runner.Judge.
func (c *Command) Judge(ctx context.Context, goal, rubric string, record *records.Record) (records.Judgement, error) {
	input, err := encodeInput(goal, rubric, record)
	if err = cmp.Or(err, c.scratch.Claim()); err != nil {
		return records.Judgement{}, err
	}
	deadline, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	reply := &lines.Head{Limit: maxReplyBytes}
	exit, err := process.Run(deadline, process.Command{
		Argv: process.Shell(c.script), Env: c.env, Stdin: bytes.NewReader(input), Stdout: reply,
	})
	switch {
	case err != nil:
		err = fmt.Errorf("the judge could not be started: %w", err)
	case exit.Stopped && ctx.Err() != nil:
		err = errors.New("the judge was interrupted")
	case exit.Stopped:
		err = fmt.Errorf("the judge gave no verdict within %v", c.timeout)
	case exit.Code == exitNotFound:
		err = fmt.Errorf("the judge exited with code %d: the shell did not find a command", exit.Code)
	case exit.Code != 0:
		err = fmt.Errorf("the judge exited with code %d", exit.Code)
	case reply.Cut:
		err = fmt.Errorf("the judge's reply is over %d KiB", maxReplyBytes>>10)
	default:
		return parseVerdict(reply.Data)
	}
	return records.Judgement{}, err
}

const exitNotFound = 127

func encodeInput(goal, rubric string, record *records.Record) ([]byte, error) {
	input := commandInput{
		record.Suite, record.CaseID, record.Description, goal, rubric, record.TerminalPhase,
		record.StatusResult, record.StatusOutput, record.Envelope, record.Events.Counts, record.Grades,
	}
	encoded, err := jsonx.Line(input)
	if len(encoded) > maxInputBytes { // statusResult is the same answer
		input.StatusOutput = nil
		encoded, err = jsonx.Line(input)
	}
	if len(encoded) > maxInputBytes {
		return nil, fmt.Errorf("the goal and the answer do not fit the %d KiB that a judge command reads", maxInputBytes>>10)
	}
	return encoded, err
}
