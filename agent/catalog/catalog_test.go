package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(append([]string{"../.."}, path...)...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A module cannot import what its go.mod does not name.
func TestEachFrameworkIsInItsOwnModuleOnly(t *testing.T) {
	for _, adapter := range Adapters[1:] {
		if strings.Contains(read(t, "go.mod"), adapter.Framework) {
			t.Errorf("the core depends on %s", adapter.Framework)
		}
		for _, other := range Adapters[1:] {
			if strings.Contains(read(t, other.Folder, "go.mod"), adapter.Framework) != (other.Name == adapter.Name) {
				t.Errorf("%s and %s", other.Folder, adapter.Framework)
			}
		}
	}
}

func TestEachAdapterIsListedDocumentedAndTested(t *testing.T) {
	if modules, _ := filepath.Glob("../../adapters/*/go.mod"); len(modules) != len(Adapters[1:]) {
		t.Errorf("the catalog does not list %v", modules)
	}
	for _, adapter := range Adapters[1:] {
		if !strings.Contains(read(t, "docs/adapters.md"), adapter.Framework) || !strings.Contains(read(t, adapter.Folder, "main_test.go"), "conformance.Run(t)") {
			t.Errorf("%s lacks its docs or its conformance test", adapter.Name)
		}
	}
}
