package secrets

import "regexp"

// minAnonymousBytes is the length from which a value may be a credential
// whatever its variable is called. Masking every "1" or "true" would garble answers.
const minAnonymousBytes = 8

var (
	credentialName = regexp.MustCompile(`(?i)KEY|TOKEN|SECRET|PASS|PWD|CRED|AUTH|(^|_)PIN($|_)`)
	settingName    = regexp.MustCompile(`^(PATH|HOME|TMPDIR|LANG|LC_[A-Z]+|TZ|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|NODE_PATH)$`)
)

// IsCredential reports whether a variable that a user passes on to a program is
// to be treated as a secret.
func IsCredential(name, value string) bool {
	return credentialName.MatchString(name) || len(value) >= minAnonymousBytes && !settingName.MatchString(name)
}

// LooksLikeKey is the stricter test for a variable that is written in a suite:
// both its name and its length must suggest a secret.
func LooksLikeKey(name, value string) bool {
	return len(value) >= minAnonymousBytes && credentialName.MatchString(name)
}
