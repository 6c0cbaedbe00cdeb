package secrets

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// minAnonymousBytes is the length from which a value may be a credential
// whatever its variable is called. Masking every "1" or "true" would garble answers.
const minAnonymousBytes = 8

var (
	credentialName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|PWD|CRED(ENTIAL)?S?|AUTH(ORIZATION)?|COOKIE|(^|_)(PIN|PAT))($|[_0-9])`)
	// aboutCredential matches what only sounds like a key, such as TOKEN_LIMIT.
	aboutCredential = regexp.MustCompile(`(?i)^(MAX|MIN)_|_(LIMIT|BUDGET|COUNT|MAX|MIN|SIZE|LENGTH|MODE|TYPE|METHOD)$`)
	searchPath      = regexp.MustCompile(`^(PYTHON|GO|CLASS|NODE_|GEM_|(DY)?LD_LIBRARY_)?PATH$|HOME$`)
	settingName     = regexp.MustCompile(`^(LANG|LC_[A-Z]+|TZ|CONDA_PREFIX)$|(PATH|HOME|DIR|(^|_)(ENV|REGION|MODEL|MODE|LEVEL|VERSION))$`)
)

// IsCredential reports whether a variable that a user passes on to a program is
// to be treated as a secret.
func IsCredential(name, value string) bool {
	return credentialName.MatchString(name) || len(value) >= minAnonymousBytes && !settingName.MatchString(name)
}

// LooksLikeKey is the stricter test for a variable that is written in a suite:
// both its name and its length must suggest a secret.
func LooksLikeKey(name, value string) bool {
	return len(value) >= minAnonymousBytes && credentialName.MatchString(name) && !strings.HasPrefix(name, "KONTEXT_")
}

var scheme = regexp.MustCompile(`^(?i:bearer|basic|token) +`)

// Token returns a credential without the space and the scheme around it, such as
// "Bearer ", which whoever echoes it may leave out.
func Token(credential string) string {
	return scheme.ReplaceAllString(strings.TrimSpace(credential), "")
}

// InURL returns the values in an address's query that look like keys.
func InURL(address string) (values []string) {
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(value); LooksLikeKey(name, value) && err == nil {
			values = append(values, value, decoded)
		}
	}
	return values
}

var stretched sync.Map

// Stretched returns a digest that shows a change in a text which may be secret. It
// is slow, and too short to single out a text of more than a few characters.
func Stretched(text string) string {
	const iterations, size, salt = 10_000, 3, "kontext.dev/eval"
	digest, known := stretched.Load(text)
	if !known {
		key, _ := pbkdf2.Key(sha256.New, text, []byte(salt), iterations, size) // which fails only for a size out of range
		digest, _ = stretched.LoadOrStore(text, hex.EncodeToString(key))
	}
	return digest.(string)
}

// Setting returns what may stand for a variable in a fingerprint: nothing for a key
// or for where this machine keeps its programs, and never the text of what may be a secret.
func Setting(name, value string) string {
	switch {
	case credentialName.MatchString(name) && !aboutCredential.MatchString(name), searchPath.MatchString(name):
		return ""
	case IsCredential(name, value):
		value = Stretched(value)
	}
	return "\x00" + name + "=" + value
}

// URLSetting is Setting for an address, whose query may hold both keys and choices.
func URLSetting(address string) string {
	address, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			address += Setting(name, value)
		}
	}
	return address
}
