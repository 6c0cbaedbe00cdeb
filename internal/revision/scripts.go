package revision

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

const maxScriptBytes = 1 << 20

var (
	shellWord    = regexp.MustCompile(`[^\s'"<>|;&()]+`)
	writtenFile  = regexp.MustCompile(`(?:>\|?|\btee(?:\s+-a)?\s)\s*['"]?([^\s'"<>|;&()]+)`)
	scriptSuffix = regexp.MustCompile(`\.(sh|bash|py|js|mjs|ts|rb|pl|go)$`)
)

// Scripts digests the files that commands name, each once. It is safe for concurrent use.
type Scripts struct {
	digests sync.Map // argument to what digests it
}

// Digest covers each argument that is the relative path of a small file, and each
// word in one that is the path of a script, unless it is redirected to. Other files may
// be where a run writes.
func (s *Scripts) Digest(folder string, arguments []string) (all string) {
	for _, argument := range arguments {
		digest, _ := s.digests.LoadOrStore(argument, sync.OnceValue(func() (text string) {
			if content, found := smallFile(folder, argument); found && !filepath.IsAbs(argument) {
				return fmt.Sprintf("%x", sha256.Sum256(content))
			}
			written := map[string]bool{}
			for _, match := range writtenFile.FindAllStringSubmatch(argument, -1) {
				written[filepath.Clean(match[1])] = true
			}
			for _, word := range shellWord.FindAllString(argument, -1) {
				if content, found := smallFile(folder, word); found && !written[filepath.Clean(word)] && (scriptSuffix.MatchString(word) || bytes.HasPrefix(content, []byte("#!"))) {
					text += fmt.Sprintf("%x", sha256.Sum256(content))
				}
			}
			return text
		}))
		all += digest.(func() string)()
	}
	return all
}

func smallFile(folder, path string) (content []byte, found bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return nil, false
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}
