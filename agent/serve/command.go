package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// Protocols lists what --protocol takes.
var Protocols = []string{"openai", "foundry", "orka", "acp"}

// The ports that an agent has by default.
const (
	GenericPort = 8080
	FoundryPort = 8088
)

// Command returns the "serve" command of a program.
func Command(factory Factory) *cli.Command {
	return &cli.Command{
		Name: "serve", Usage: "serve the agent that a file describes", HideHelpCommand: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "config", Value: abi.DefaultPath, Usage: "the agent's `FILE`"},
			&cli.StringFlag{Name: "protocol", Value: Protocols[0], EnvVars: []string{"AGENTKIT_PROTOCOL"}, Usage: "`NAME` is one of " + strings.Join(Protocols, ", ")},
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return errors.New("serve takes no arguments; name the file with --config")
			}
			ctx, stop := process.UntilInterrupted()
			defer stop()
			err := serve(ctx, factory, c.String("config"), cmp.Or(strings.ToLower(strings.TrimSpace(c.String("protocol"))), Protocols[0]))
			if ctx.Err() != nil { // a start that is cut short has not failed
				return nil
			}
			return err
		},
	}
}

// Main is the main function of an adapter. The word "serve" is optional.
func Main(factory Factory) {
	command := Command(factory)
	app := &cli.App{Name: filepath.Base(os.Args[0]), Usage: command.Usage, Flags: command.Flags, Action: command.Action, Commands: []*cli.Command{Command(factory)}}
	if err := app.Run(os.Args); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", app.Name, err)
		os.Exit(2)
	}
}

func serve(ctx context.Context, factory Factory, path, protocol string) error {
	if !slices.Contains(Protocols, protocol) {
		return fmt.Errorf("there is no protocol %q%s", protocol, suggest.Hint(protocol, Protocols))
	}
	config, err := abi.Load(path)
	if err != nil {
		return err
	}
	b, err := newBuilder(config, factory)
	if err != nil {
		return err
	}
	if protocol == "acp" {
		return serveACP(ctx, b, os.Stdin, os.Stdout)
	}
	address, token, err := listenAddress(config, protocol)
	if err != nil {
		return err
	}
	if protocol == "orka" {
		harness, err := newOrka(b)
		if err = cmp.Or(err, b.checkTools(ctx)); err != nil {
			return err
		}
		defer harness.close()
		return listen(harness.drained(ctx), address, protocol, harness.routes(token))
	}
	foundryLimit, err := setting("AGENTKIT_FOUNDRY_MAX_REQUEST_BODY_BYTES", 1<<20, math.MaxInt32)
	if err != nil {
		return err
	}
	built, err := b.build(ctx, nil)
	if err != nil {
		return err
	}
	defer built.Close()
	if protocol == "foundry" {
		return listen(ctx, address, protocol, foundry{built, config.Model.Name, foundryLimit}.routes(token))
	}
	return listen(ctx, address, protocol, openAI{built, config.Model.Name}.routes(token))
}

// listenAddress refuses to serve an agent to others without a token.
func listenAddress(config *abi.Config, protocol string) (address, token string, err error) {
	port := config.Expose.Port
	if protocol == "foundry" && port == GenericPort {
		port = FoundryPort
	}
	if port, err = setting("AGENTKIT_PORT", port, math.MaxUint16); err != nil {
		return "", "", err
	}
	bind := cmp.Or(strings.Trim(strings.TrimSpace(os.Getenv("AGENTKIT_BIND")), "[]"), "127.0.0.1")
	switch token = strings.TrimSpace(os.Getenv("AGENTKIT_AUTH_TOKEN")); {
	case token != "":
	case protocol == "orka":
		return "", "", errors.New("the orka protocol needs AGENTKIT_AUTH_TOKEN")
	case !isLoopback(bind):
		return "", "", fmt.Errorf("listening on %s needs AGENTKIT_AUTH_TOKEN", bind)
	}
	return net.JoinHostPort(bind, strconv.Itoa(port)), token, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}

// setting reads a whole number from 1 to most.
func setting(name string, fallback, most int) (int, error) {
	text := strings.TrimSpace(os.Getenv(name))
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 1 || value > most {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d", name, most)
	}
	return value, nil
}
