package jsonx

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// InText returns the JSON that a model's text holds: all of the text, or else
// its only code block of JSON. The error completes a sentence about the text.
func InText(text string) (string, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	found := []string{text}
	if !Valid(text) {
		found = jsonBlocks(text)
	}
	switch {
	case len(found) == 0:
		return "", errors.New("is not JSON")
	case len(found) > 1:
		return "", errors.New("has more than one code block of JSON")
	case !Valid(found[0]):
		return "", errors.New("has a code block that is not valid JSON")
	case !jsontext.Value(found[0]).IsValid(jsontext.AllowInvalidUTF8(true)):
		return "", errors.New("repeats a key, so that parsers would disagree about it")
	}
	return found[0], nil
}

// Unfence returns what is inside a code fence that encloses all of text, or else text.
func Unfence(text string) string {
	text = strings.TrimSpace(text)
	if len(text) < 2*len(fence) || !strings.HasPrefix(text, fence) || !strings.HasSuffix(text, fence) {
		return text
	}
	inside, _ := cutLanguage(strings.Trim(text, "`"))
	return inside
}

const fence = "```"

// jsonBlocks returns the code blocks that are JSON or say that they are.
func jsonBlocks(text string) (blocks []string) {
	if inside := Unfence(text); Valid(inside) { // which may itself quote a fence
		return []string{inside}
	}
	for {
		_, rest, opened := strings.Cut(text, fence)
		// JSON has no line break inside a string, so a fence after one ends the block.
		block, after, closed := strings.Cut(rest, "\n"+fence)
		if !closed {
			block, after, closed = strings.Cut(rest, fence)
		}
		if !opened || !closed || len(blocks) > 1 {
			return blocks
		}
		if inside, labelled := cutLanguage(strings.TrimLeft(block, "`")); labelled || Valid(inside) {
			blocks = append(blocks, inside)
		}
		text = after
	}
}

func cutLanguage(block string) (inside string, labelled bool) {
	const language = "json"
	if labelled = len(block) >= len(language) && strings.EqualFold(block[:len(language)], language); labelled {
		block = block[len(language):]
	}
	return strings.TrimSpace(block), labelled
}
