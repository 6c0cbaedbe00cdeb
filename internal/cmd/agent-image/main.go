// Command agent-image builds an adapter and packs it with an agent.yaml into an
// image archive. It runs from the root of the checkout.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kontext-eval/kontext-eval/agent/catalog"
	"github.com/kontext-eval/kontext-eval/internal/image"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	name := flag.String("adapter", catalog.Adapters[0].Name, "the adapter's name:\n"+catalog.Describe())
	config := flag.String("config", "agent.yaml", "the agent's file")
	tag := flag.String("tag", "kontext-agent:dev", "the image's name and tag")
	out := flag.String("out", "agent.tar", "where to write the archive")
	busybox := flag.String("busybox", "/bin/busybox", "a static busybox")
	roots := flag.String("roots", image.RootsPath, "a bundle of CA certificates")
	added := map[string]string{}
	flag.Func("add", "copy `SOURCE=/PATH` into the image, such as a tool's static program; repeatable", func(pair string) error {
		source, inImage, _ := strings.Cut(pair, "=")
		if added[inImage] = source; !strings.HasPrefix(inImage, "/") {
			return errors.New("give SOURCE=/PATH")
		}
		return nil
	})
	flag.Parse()
	adapter, adapterErr := catalog.Find(*name)
	spec, err := image.ForAgent(*config)
	if err := errors.Join(adapterErr, err); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "agent-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	spec.Tag, spec.Program, spec.Busybox, spec.Roots = *tag, filepath.Join(folder, "kontext-agent"), *busybox, *roots
	maps.Copy(spec.Files, added)
	build := exec.Command("go", "build", "-C", adapter.Folder, "-ldflags=-s -w", "-o", spec.Program, ".")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("build %s: %w", adapter.Folder, err)
	}
	return spec.Write(*out)
}
