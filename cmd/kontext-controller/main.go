// Command kontext-controller runs AgentRuns on a cluster that has no Kontext operator.
package main

import (
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/kontext-eval/kontext-eval/internal/controller"
)

func main() {
	var options controller.Options
	memory := resource.QuantityValue{Quantity: resource.MustParse("1Gi")}
	flag.StringVar(&options.ReporterImage, "reporter-image", "kontext-reference:dev", "the `image` that holds kontext-agent")
	flag.Var(&memory, "memory-limit", "the memory limit of each runtime container")
	flag.StringVar(&options.HealthAddress, "health-address", "", "serve /healthz and /readyz on this `address`")
	flag.Parse()
	options.MemoryLimit = memory.Quantity

	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	cluster, err := config.GetConfig()
	if err == nil {
		err = controller.Run(signals.SetupSignalHandler(), cluster, options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "kontext-controller:", err)
		os.Exit(1)
	}
}
