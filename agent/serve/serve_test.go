package serve_test

import (
	"testing"

	"github.com/kontext-eval/kontext-eval/agent/conformance"
	"github.com/kontext-eval/kontext-eval/agent/serve"
)

func TestMain(m *testing.M) { conformance.Main(m, func() { serve.Main(serve.Builtin) }) }

func TestConformance(t *testing.T) { conformance.Run(t) }
