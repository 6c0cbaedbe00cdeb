// Package judge asks a model or a command for a second opinion on a trial whose
// deterministic grades have passed.
package judge

import (
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

// DefaultTimeout is how long a command may take for one judgement.
const DefaultTimeout = 30 * time.Second

// parseVerdict accepts exactly one object with each of its three keys once. Its
// errors quote nothing of the reply.
func parseVerdict(reply []byte) (records.Judgement, error) {
	verdict := gjson.ParseBytes(reply)
	if !jsonx.Valid(reply) || !verdict.IsObject() {
		return records.Judgement{}, errors.New(`the judge's reply is not one JSON object {"pass", "score", "rationale"}`)
	}
	keys := 0
	verdict.ForEach(func(_, _ gjson.Result) bool {
		keys++
		return true
	})
	pass, score, rationale := verdict.Get("pass"), verdict.Get("score"), verdict.Get("rationale")
	switch {
	case !pass.IsBool():
		return records.Judgement{}, errors.New(`the judge's reply needs "pass": true or false`)
	case score.Type != gjson.Number || score.Num < 0 || score.Num > 1:
		return records.Judgement{}, errors.New(`the judge's reply needs a "score" from 0 to 1`)
	case rationale.Type != gjson.String:
		return records.Judgement{}, errors.New(`the judge's reply needs a "rationale" that is text`)
	case keys != 3:
		return records.Judgement{}, errors.New(`the judge's reply has a repeated key, or one besides "pass", "score" and "rationale"`)
	}
	return records.Judgement{Pass: pass.Bool(), Score: &score.Num, Rationale: rationale.Str}, nil
}
