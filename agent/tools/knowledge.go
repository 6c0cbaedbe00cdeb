package tools

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Knowledge reads a file by its clean, relative path. It returns fs.ErrNotExist
// for a missing file and fs.ErrPermission for one outside the folder.
type Knowledge func(name string) ([]byte, error)

// ReadKnowledge returns the read_knowledge tool. With a nil folder the run has
// no knowledge, and every call says so.
func ReadKnowledge(folder Knowledge) agent.Tool {
	type arguments struct {
		Path string `json:"path"`
	}
	return agent.Tool{
		Name:        KnowledgeName,
		Description: "Read a text file from the knowledge folder.",
		Schema: json.RawMessage(`{"type":"object","additionalProperties":false,"required":["path"],"properties":{` +
			`"path":{"type":"string","description":"Path relative to the knowledge folder."}}}`),
		Call: typed(func(_ context.Context, a arguments) agent.ToolResult { return folder.read(a.Path) }),
	}
}

func (folder Knowledge) read(name string) agent.ToolResult {
	if textx.Blank(name) {
		return agent.ToolErrorf(agent.CodeInvalidArguments, "path is required")
	}
	var data []byte
	var err error
	switch clean := path.Clean(name); {
	case !fs.ValidPath(clean):
		err = fs.ErrPermission
	case folder == nil:
		err = fs.ErrInvalid
	default:
		data, err = folder(clean)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return agent.ToolErrorf("knowledge_path_denied", "%q is not below the knowledge folder", name)
	case errors.Is(err, fs.ErrNotExist):
		return agent.ToolErrorf("knowledge_not_found", "the knowledge folder has no file %q", name)
	case err != nil:
		return agent.ToolErrorf("knowledge_unavailable", "this run has no knowledge folder that can be read")
	}
	return Bounded(data)
}

// Bounded returns data as a result, cut at MaxOutputBytes.
func Bounded(data []byte) agent.ToolResult {
	return agent.ToolResult{Content: textx.Clip(string(data), MaxOutputBytes), Truncated: len(data) > MaxOutputBytes}
}
