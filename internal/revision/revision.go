// Package revision names the state of the code that a run uses.
package revision

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Of digests the content of the tracked files around folder, other than those at
// the ignored paths, which are absolute and free of links. Staging and committing
// do not change it. Outside a checkout it is empty.
func Of(folder string, ignored []string) string {
	top := strings.TrimSpace(git(folder, "rev-parse", "--show-toplevel"))
	if top == "" {
		return ""
	}
	modified := map[string]bool{}
	for name := range strings.SplitSeq(git(top, "ls-files", "-z", "--modified"), "\x00") {
		modified[name] = true
	}
	digest := sha256.New()
	for entry := range strings.SplitSeq(git(top, "ls-files", "-z", "--stage"), "\x00") {
		facts, name, _ := strings.Cut(entry, "\t") // mode, blob and stage
		path := filepath.Join(top, name)
		if name == "" || slices.Contains(ignored, path) {
			continue
		}
		blob := strings.Fields(facts)[1]
		if modified[name] {
			content, err := os.ReadFile(path)
			if err != nil {
				continue
			}
			blob = fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))) // as git names it
		}
		fmt.Fprintln(digest, blob, name)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

func git(folder string, arguments ...string) string {
	command := exec.Command("git", arguments...)
	command.Dir = folder
	out, _ := command.Output()
	return string(out)
}
