package secrets

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/seeded"
)

func newSet(t rapid.TB, texts ...string) *Set {
	var list []Secret
	for i, text := range texts {
		list = append(list, Secret{text, fmt.Sprintf("<%d>", i)})
	}
	set, err := NewSet(list)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestOverlappingSecretsAreAllFoundAndMasked(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfNDistinct(rapid.StringMatching(`[abé]{1,5}|a{33,35}b?`), 1, 8, rapid.ID).Draw(t, "secrets")
		text := rapid.StringMatching(`([abé ]{0,20}|a{30,40}){3}`).Draw(t, "text")
		set := newSet(t, texts...)
		for i, secret := range texts {
			found := slices.ContainsFunc(set.Find(text), func(m Match) bool { return m.Secret == i })
			if found != strings.Contains(text, secret) || strings.Contains(set.Mask(text), secret) {
				t.Fatalf("%q: found %v, masked to %q", secret, found, set.Mask(text))
			}
		}
	})
}

func TestEscapesHideNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`K["\\\n/é😀a-c]{1,8}K`).Draw(t, "secret")
		value := `"`
		for _, r := range "x" + secret + "y" {
			if rapid.Bool().Draw(t, "as code units") {
				for _, unit := range utf16.Encode([]rune{r}) {
					value += fmt.Sprintf(`\u%04x`, unit)
				}
			} else {
				quoted := string(jsonx.Must(string(r)))
				value += quoted[1 : len(quoted)-1]
			}
		}
		encoded, layers := json.RawMessage(value+`"`), rapid.IntRange(0, 3).Draw(t, "layers")
		for range layers {
			encoded = jsonx.Must(string(encoded))
		}
		text := string(newSet(t, secret).MaskJSON(encoded))
		for range layers + 1 {
			if err := json.Unmarshal([]byte(text), &text); err != nil {
				t.Fatal(err)
			}
		}
		if text != "x<0>y" {
			t.Fatalf("%s was masked to %q", encoded, text)
		}
	})
}

func TestASecretInJSONStructureLeavesValidJSON(t *testing.T) {
	if got := string(newSet(t, "4471").MaskJSON(json.RawMessage(`{"pin":4471}`))); got != `"{\"pin\":<0>}"` {
		t.Error(got)
	}
}

func TestWhichPassedVariablesAreCredentials(t *testing.T) {
	for entry, want := range map[string]bool{
		"SEARCH_KEY=k": true, "HF_TOKEN=t": true, "PGPASSWORD=p": true, "DATABASE_URL=postgres://u:p@h": true,
		"MAX_TOKENS=500": false, "TOKENIZERS_PARALLELISM=false": false, "AWS_REGION=us-east-1": false, "PYTHONPATH=/src/agent": false,
	} {
		if name, value, _ := strings.Cut(entry, "="); IsCredential(name, value) != want {
			t.Error(entry)
		}
	}
}

func TestAnAddressShowsItsChoicesAndNotItsKey(t *testing.T) {
	of := func(query string) string { return URLSetting("http://host/v1?" + query) }
	if of("deployment=good") == of("deployment=bad") || of("api-key=1") != of("api-key=2") || strings.Contains(of("sig=0123456789"), "0123456789") {
		t.Error(of("deployment=good&api-key=1&sig=0123456789"))
	}
}

func TestAFingerprintShowsSettingsAndNotKeysOrSearchPaths(t *testing.T) {
	for name, shows := range map[string]bool{
		"MODEL_PATH": true, "TOKEN_LIMIT": true, "MAX_TOKEN": true, "AUTH_MODE": true, "PATTERN": true,
		"GITHUB_PAT": false, "API_TOKEN": false, "PATH": false, "PYTHONPATH": false, "JAVA_HOME": false,
	} {
		if differs := Setting(name, "100000") != Setting(name, "5"); differs != shows {
			t.Errorf("%s: a change shows: %t", name, differs)
		}
	}
}
