// Command images packs the three programs in a folder into image archives beside them.
package main

import (
	"flag"
	"log"
	"path/filepath"

	"github.com/kontext-eval/kontext-eval/internal/image"
)

func main() {
	folder := flag.String("folder", "dist", "where the programs are")
	tag := flag.String("tag", "dev", "the images' tag")
	busybox := flag.String("busybox", "/bin/busybox", "a static busybox")
	roots := flag.String("roots", image.RootsPath, "a bundle of CA certificates")
	flag.Parse()
	for name, spec := range map[string]image.Spec{
		"kontext-eval":       {Program: "kontext-eval"},
		"kontext-controller": {Program: "kontext-controller"},
		"kontext-reference":  {Program: "kontext-agent", Args: []string{"run"}},
	} {
		spec.Tag, spec.Program, spec.Busybox, spec.Roots = name+":"+*tag, filepath.Join(*folder, spec.Program), *busybox, *roots
		if err := spec.Write(filepath.Join(*folder, name+".tar")); err != nil {
			log.Fatal(err)
		}
	}
}
