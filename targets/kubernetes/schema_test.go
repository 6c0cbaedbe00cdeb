package kubernetes

import (
	"cmp"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/kontext-eval/kontext-eval/suites"
)

func readYAML(t *testing.T, path string) (document map[string]any) {
	data, err := os.ReadFile(path)
	if err := cmp.Or(err, yaml.Unmarshal(data, &document)); err != nil {
		t.Fatal(err)
	}
	return document
}

// closed makes a schema refuse the fields that an API server would drop.
func closed(schema any) {
	object, _ := schema.(map[string]any)
	for _, child := range object {
		closed(child)
	}
	if object["properties"] != nil {
		object["additionalProperties"] = false
	}
}

func compileCRD(t *testing.T, path string) *jsonschema.Schema {
	versions, _, _ := unstructured.NestedSlice(readYAML(t, path), "spec", "versions")
	schema, _, _ := unstructured.NestedMap(versions[0].(map[string]any), "schema", "openAPIV3Schema")
	closed(schema)
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("crd.json", schema); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("crd.json")
}

func TestOurObjectsFitTheCRDs(t *testing.T) {
	for name, folder := range map[string]string{"ours": "../../deploy/crds", "Kontext's": "../../../shared/contracts/kontext-crds"} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(folder); err != nil && name != "ours" {
				t.Skip("these CRDs are not beside the checkout")
			}
			if err := compileCRD(t, folder+"/kontext.dev_agents.yaml").Validate(readYAML(t, "../../deploy/examples/service-agent.yaml")); err != nil {
				t.Error(err)
			}
			schema, target := compileCRD(t, folder+"/kontext.dev_agentruns.yaml"), New(Config{})
			for _, path := range []string{"../../evals/suites/keyless.yaml", "testdata/every-field.yaml"} {
				suite, err := suites.Load(path, suites.Options{})
				if err != nil {
					t.Fatal(err)
				}
				for trial, err := range suite.Trials() {
					manifest := (&run{Request: &trial.Request, target: target, name: target.names.Next(&trial.Request)}).manifest()
					faults := validation.IsDNS1123Label(manifest.Name)
					for _, value := range manifest.Labels {
						faults = append(faults, validation.IsValidLabelValue(value)...)
					}
					if err := cmp.Or(err, schema.Validate(encode(manifest).Object)); err != nil || len(faults) > 0 {
						t.Errorf("%s: %v %v", trial.CaseID, err, faults)
					}
				}
			}
		})
	}
}
