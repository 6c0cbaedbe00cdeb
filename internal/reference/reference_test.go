package reference

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/kontext-eval/kontext-eval/suites"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := Files("../..")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, _ := os.ReadFile(filepath.Join("../..", path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run scripts/generate.sh", path)
		}
	}
}

func TestTheSchemaAcceptsTheExamplesAndRefusesMistakes(t *testing.T) {
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(suites.Schema))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("suite:///s", document); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("suite:///s")
	validate := func(text []byte) error {
		encoded, err := yaml.YAMLToJSON(text)
		instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		return errors.Join(err, compiled.Validate(instance))
	}
	paths, _ := filepath.Glob("../../evals/suites/*.yaml")
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	text, _ := os.ReadFile("../../evals/suites/dataset.yaml")
	for right, wrong := range map[string]string{"path: ": "paht: ", "Succeeded": "Done", "goal:": "gaol:", "type: expr, expr": "type: exp, expr"} {
		if validate(bytes.Replace(text, []byte(right), []byte(wrong), 1)) == nil {
			t.Errorf("%q is accepted", wrong)
		}
	}
}
