// Package docs tests the manual.
package docs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"sigs.k8s.io/yaml"

	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/internal/cli"
	"github.com/kontext-eval/kontext-eval/suites"
)

var root, _ = filepath.Abs("..")

// eachPage runs a test in a folder of its own that has the example suites.
func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, path := range append(pages, filepath.Join(root, "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("GITHUB_ACTIONS", "")
			text, err := os.ReadFile(path)
			if err = errors.Join(err, os.CopyFS("evals", os.DirFS(filepath.Join(root, "evals")))); err != nil {
				t.Fatal(err)
			}
			test(t, path, string(text))
		})
	}
}

func blocks(text, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func run(t *testing.T, arguments ...string) (int, string) {
	var out bytes.Buffer
	return cli.Main(t.Context(), append([]string{"kontext-eval"}, arguments...), &out, &out), out.String()
}

var (
	command = regexp.MustCompile(`(?m)^(?:go run \./cmd/)?kontext-eval ([^#\n]*)`)
	word    = regexp.MustCompile(`'[^']*'|\S+`)
	// elsewhere matches what needs a cluster, a key, a server or a program of the reader's.
	elsewhere = regexp.MustCompile(`--target|--judge-command|^clean|^acceptance`)
)

func TestCommandsWork(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, match := range command.FindAllStringSubmatch(strings.ReplaceAll(strings.Join(blocks(text, "sh"), ""), "\\\n", ""), -1) {
			arguments := word.FindAllString(match[1], -1)
			if elsewhere.MatchString(match[1]) {
				arguments = append(arguments, "--help") // which still refuses an unknown flag
			}
			if code, out := run(t, arguments...); code != 0 {
				t.Errorf("%s: exit code %d:\n%s", match[0], code, out)
			}
		}
	})
}

func TestTheReadmesSuiteFailsAsShown(t *testing.T) {
	text, _ := os.ReadFile(filepath.Join(root, "README.md"))
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "")
	_ = os.WriteFile("geography.yaml", []byte(blocks(string(text), "yaml")[0]), 0o600)
	code, out := run(t, "run", "geography.yaml")
	millis := regexp.MustCompile(`[\d.]+m?s `)
	if want := blocks(string(text), "text")[1]; code != 1 || !strings.Contains(millis.ReplaceAllString(out, ""), millis.ReplaceAllString(want, "")) {
		t.Errorf("exit code %d:\n%s", code, out)
	}
}

// onlyIncomplete reports whether a fragment's one fault is what it leaves out.
func onlyIncomplete(failure *jsonschema.ValidationError) bool {
	_, required := failure.ErrorKind.(*kind.Required)
	return required || len(failure.Causes) > 0 && !slices.ContainsFunc(failure.Causes, func(cause *jsonschema.ValidationError) bool { return !onlyIncomplete(cause) })
}

func TestSuitesFitTheSchema(t *testing.T) {
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(suites.Schema))
	compiler := jsonschema.NewCompiler()
	_ = compiler.AddResource("suite:///s", document)
	compiled := compiler.MustCompile("suite:///s")
	wrappers := map[string]string{"apiVersion": "%s", "spec": "%s", "cases": `{"spec": %s}`, "agentRun": `{"spec": {"defaults": %s}}`}
	eachPage(t, func(t *testing.T, _, text string) {
		for _, block := range blocks(text, "yaml") {
			encoded, err := yaml.YAMLToJSONStrict([]byte(block))
			switch key, _, _ := strings.Cut(block, ":"); {
			case key == "abiVersion":
				_ = os.WriteFile("agent.yaml", []byte(block), 0o600)
				_, err = abi.Load("agent.yaml")
			case err == nil && wrappers[key] != "":
				instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(fmt.Sprintf(wrappers[key], encoded)))
				if failure, ok := errors.AsType[*jsonschema.ValidationError](compiled.Validate(instance)); ok && (key == "apiVersion" || !onlyIncomplete(failure)) {
					err = failure
				}
			}
			if err != nil {
				t.Errorf("%v in\n%s", err, block)
			}
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path))))
			heading := "# " + strings.ReplaceAll(match[2], "-", " ") + "\n"
			if err != nil || match[2] != "" && !strings.Contains(strings.ReplaceAll(strings.ToLower(string(target)), "-", " "), heading) {
				t.Errorf("%s leads nowhere", match[0])
			}
		}
	})
}
