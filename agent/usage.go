package agent

import "github.com/kontext-eval/kontext-eval/api"

// meter adds up the usage of a run's turns.
type meter struct {
	// sum drops a metric that any turn lacks: a partial sum would pass for the
	// whole and understate it.
	sum api.Usage
	// tokens is all that was measured, which is enough to know that a budget is spent.
	tokens  int
	started bool
}

func (m *meter) add(turn api.Usage) {
	if turn.TotalTokens == nil {
		turn.TotalTokens = plus(turn.InputTokens, turn.OutputTokens)
	}
	m.tokens += int(max(orZero(turn.TotalTokens), orZero(turn.InputTokens)+orZero(turn.OutputTokens)))
	if !m.started {
		m.sum, m.started = turn, true
		return
	}
	m.sum = api.Usage{
		InputTokens:     plus(m.sum.InputTokens, turn.InputTokens),
		OutputTokens:    plus(m.sum.OutputTokens, turn.OutputTokens),
		TotalTokens:     plus(m.sum.TotalTokens, turn.TotalTokens),
		ReasoningTokens: plus(m.sum.ReasoningTokens, turn.ReasoningTokens),
		Dollars:         plus(m.sum.Dollars, turn.Dollars),
	}
}

func plus[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}
