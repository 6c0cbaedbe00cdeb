// Package skills offers a model packaged instructions, which it loads when it wants them.
package skills

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
)

const (
	maxFiles      = 64
	maxFileBytes  = 128 << 10
	maxTotalBytes = 1 << 20
	fileName      = "SKILL.md"
)

// Set is some skills. The zero Set is empty.
type Set struct {
	byName       map[string]skill
	files, bytes int
}

type skill struct{ description, text string }

// Add reads each NAME/SKILL.md at or below a folder. It follows no link.
func (s *Set) Add(folder string) error {
	before := s.files
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file", path)
		case entry.Name() != fileName:
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if s.files, s.bytes = s.files+1, s.bytes+int(info.Size()); s.files > maxFiles || info.Size() > maxFileBytes || s.bytes > maxTotalBytes {
			return fmt.Errorf("%s is over the limit of %d skills, %d KiB each and %d MiB in all", path, maxFiles, maxFileBytes>>10, maxTotalBytes>>20)
		}
		return s.read(path)
	})
	if err == nil && s.files == before {
		return fmt.Errorf("%s has no NAME/%s", folder, fileName)
	}
	return err
}

var frontMatter = regexp.MustCompile(`(?s)^\x{feff}?---\r?\n(.*?)\r?\n---[ \t]*(\r?\n|$)`)

func (s *Set) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var front strictyaml.Node
	if match := frontMatter.FindSubmatch(text); match != nil {
		if documents := strictyaml.Parse(path, match[1]).Documents; len(documents) == 1 {
			front = documents[0]
		}
	}
	name, description := front.Get("name").Text(), strings.Join(strings.Fields(front.Get("description").Text()), " ")
	if name != filepath.Base(filepath.Dir(path)) || description == "" || !utf8.Valid(text) {
		return fmt.Errorf("%s must be UTF-8 and start with YAML front matter that has a description, and its folder's name as name", path)
	}
	if _, taken := s.byName[name]; taken {
		return fmt.Errorf("two skills are called %q", name)
	}
	if s.byName == nil {
		s.byName = map[string]skill{}
	}
	s.byName[name] = skill{description, string(text)}
	return nil
}

// Offer lists the skills in a loop's instructions, and gives it the tool that loads one.
func (s *Set) Offer(loop *agent.Loop) {
	if len(s.byName) == 0 {
		return
	}
	list := "Skills. Before you use one, read it with load_skill:"
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		list += "\n- " + name + ": " + s.byName[name].description
	}
	loop.Settings.System = strings.TrimSpace(loop.Settings.System + "\n\n" + list)
	loop.Tools = append(loop.Tools, agent.Tool{
		Name: "load_skill", Description: "Read the instructions of a skill.",
		Schema: json.RawMessage(`{"type":"object","required":["skill_name"],"properties":{"skill_name":{"type":"string"}}}`),
		Call: func(_ context.Context, arguments json.RawMessage) agent.ToolResult {
			if found, exists := s.byName[gjson.GetBytes(arguments, "skill_name").Str]; exists {
				return agent.ToolResult{Content: found.text}
			}
			return agent.ToolErrorf("skill_not_found", "there is no such skill")
		},
	})
}
