package textx

import "testing"

func TestWhatIsPrinted(t *testing.T) {
	for text, want := range map[string]string{
		"می\u200cخواهم 👩\u200d💻": "می\u200cخواهم 👩\u200d💻",
		"Par\u200dis é\u202e":    `Par\u200dis é\u202e`,
		" ::error::x ##[error]y": ` :\:error::x ##\[error]y`,
		"a ##vso[task.complete]": `a ##vso\[task.complete]`,
	} {
		if got := Inert(Printable(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
