package main

import (
	"testing"

	"github.com/kontext-eval/kontext-eval/agent/conformance"
)

func TestMain(m *testing.M)        { conformance.Main(m, main) }
func TestConformance(t *testing.T) { conformance.Run(t) }
