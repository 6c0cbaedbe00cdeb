// Command reference rewrites the schema of suites and the reference page, from the root of the checkout.
package main

import (
	"log"
	"os"

	"github.com/kontext-eval/kontext-eval/internal/reference"
)

func main() {
	files, err := reference.Files(".")
	for path, content := range files {
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}
