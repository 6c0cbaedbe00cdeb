package orka

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/orkawire"
	"github.com/kontext-eval/kontext-eval/targets/internal/remote"
)

// maxSilentTries is how often a stream is opened without one new frame.
const maxSilentTries = 7

// progress is what a turn's frames have said so far.
type progress struct {
	seq   int64
	reply remote.Reply
	ended bool
	err   error
}

// follow reads a turn's frames to its end. A stream that drops is opened again
// after the last frame; reading repeats nothing at the agent.
func (t *Target) follow(ctx context.Context, id string) (remote.Reply, error) {
	p := &progress{reply: remote.Reply{Model: t.model}}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = 50*time.Millisecond, 2
	// lost is nil while the last stream that was asked for could be opened.
	lost := error(api.Errorf(api.CodeTimeout, "the turn's events could not be opened in time"))
	for silent := 0; ; {
		before, opened := p.seq, time.Now()
		err := t.read(ctx, id, p)
		if p.ended {
			return p.reply, p.err
		}
		if err == nil || ctx.Err() == nil {
			lost = err
		}
		// A proxy may close a stream for being quiet while the agent works.
		if silent++; p.seq > before || err == nil && time.Since(opened) > time.Second {
			silent = 0
			delays.Reset()
		}
		if failure, coded := errors.AsType[*api.RunError](err); coded && failure.HTTPStatus != 0 && !failure.Retryable || silent == maxSilentTries {
			return p.reply, cmp.Or(err, error(api.Errorf(api.CodeNetwork, "the turn's events stop before its end")))
		}
		select {
		case <-time.After(delays.NextBackOff()):
		case <-ctx.Done():
			if lost != nil {
				return p.reply, remote.Unreached(lost)
			}
			return p.reply, ctx.Err()
		}
	}
}

// read returns an error only for a stream that cannot be opened.
func (t *Target) read(ctx context.Context, id string, p *progress) error {
	address := t.base.JoinPath("turns", id, "events")
	query := address.Query()
	query.Set("afterSeq", strconv.FormatInt(p.seq, 10))
	address.RawQuery = query.Encode()
	response, err := t.Send(ctx, address, nil, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return remote.Refused(response.StatusCode, nil)
	}
	reader := bufio.NewReader(response.Body)
	var line, data []byte
	for !p.ended && err == nil && len(data) <= api.MaxMessageBytes {
		line, err = lines.Read(reader, line[:0], api.MaxMessageBytes)
		if part, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, part...)
		} else if err == nil && len(bytes.TrimSpace(line)) == 0 && len(data) > 0 {
			p.add(data)
			data = data[:0]
		}
	}
	if errors.Is(err, lines.ErrTooLong) || len(data) > api.MaxMessageBytes {
		p.ended, p.err = true, fmt.Errorf("a frame is over %d MiB", api.MaxMessageBytes>>20)
	}
	return nil
}

func (p *progress) add(data []byte) {
	if !jsonx.Valid(data) {
		p.ended, p.err = true, api.Errorf(api.CodeInvalidResponse, "a frame is not JSON")
		return
	}
	frame := gjson.ParseBytes(data)
	p.seq = max(p.seq, frame.Get("seq").Int())
	switch frame.Get("type").Str {
	case orkawire.RuntimeOutput:
		if usage := frame.Get("content.usage"); usage.IsObject() {
			p.reply.Usage = remote.Usage(usage)
		}
	case orkawire.TurnCompleted:
		// A server that omits empty values sends no result for an empty answer.
		if p.ended, p.reply.Answer = true, new(frame.Get("completed.result").Str); !frame.Get("completed").IsObject() {
			p.err = api.Errorf(api.CodeInvalidResponse, "the turn completed without a result")
		}
	case orkawire.TurnFailed:
		p.ended, p.reply.FailureCode = true, cmp.Or(frame.Get("error.code").Str, frame.Get("failed.reason").Str, api.CodeAgentFailed)
	case orkawire.TurnCancelled:
		p.ended, p.err = true, api.Errorf(api.CodeCancelled, "someone else cancelled the turn")
	}
}
