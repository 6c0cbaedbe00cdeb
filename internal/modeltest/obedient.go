package modeltest

import (
	"regexp"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

var code = regexp.MustCompile(`CODE-\w+`)

// Obedient does what an acceptance asks, in the protocol that the path implies:
// it repeats the code in the conversation, or else reads code.txt.
func Obedient(_ int, request Request) Reply {
	const arguments = `{"path":"code.txt"}`
	found := code.FindString(request.Body.Get("messages").Raw)
	content, stop := `{"type":"text","text":`+string(jsonx.Must(found))+`}`, "end_turn"
	reply := Text(found)
	if found == "" {
		content, stop = `{"type":"tool_use","id":"use-1","name":"read_knowledge","input":`+arguments+`}`, "tool_use"
		reply = ToolCall("read_knowledge", arguments)
	}
	if strings.HasSuffix(request.Path, "/messages") {
		reply.Body = `{"content":[` + content + `],"stop_reason":"` + stop + `","usage":{"input_tokens":3,"output_tokens":2}}`
	}
	return reply
}
