package modeltest

import (
	"cmp"
	"strconv"
	"strings"
)

// Commanded is a model that does what the user's last message says: "status N",
// "call TOOL ARGUMENTS" (and then repeats the result), "loop TOOL", "unmeasured",
// "length", "empty", or "hang" until ended is closed. It repeats any other.
func Commanded(ended <-chan struct{}) func(int, Request) Reply {
	return func(_ int, request Request) Reply {
		order := request.Body.Get(`messages.@reverse.#(role=="user").content`).Str
		switch verb, rest, _ := strings.Cut(order, " "); verb {
		case "status":
			status, _ := strconv.Atoi(rest)
			return Reply{Status: status, Header: map[string]string{"Retry-After": "0"}, Body: `{"error":{"message":"PROVIDER-BODY"}}`}
		case "call", "loop":
			if name, arguments, _ := strings.Cut(rest, " "); verb == "loop" || request.Body.Get("messages.@reverse.0.role").Str != "tool" {
				return ToolCall(name, cmp.Or(arguments, "{}"))
			}
		case "unmeasured":
			return Reply{Body: `{"choices":[{"message":{"content":"4"},"finish_reason":"stop"}]}`}
		case "length":
			return completion(`"content":"cut"`, "length")
		case "empty":
			return Text("")
		case "hang":
			<-ended
		}
		return Text(request.Prompt())
	}
}
