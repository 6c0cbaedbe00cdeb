package jsonx

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape decodes the JSON escapes in any text and leaves the rest alone. If
// origins is set, it gets each result byte's offset in text, and then len(text).
func Unescape(text string, origins *[]int) string {
	decoded := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		if plain := strings.IndexByte(text[at:], '\\'); origins == nil && plain != 0 {
			if plain < 0 {
				plain = len(text) - at
			}
			decoded, at = append(decoded, text[at:at+plain]...), at+plain
			continue
		}
		width := 1
		if r, size := escapeAt(text[at:]); size > 0 {
			decoded, width = utf8.AppendRune(decoded, r), size
		} else {
			decoded = append(decoded, text[at])
		}
		for origins != nil && len(*origins) < len(decoded) {
			*origins = append(*origins, at)
		}
		at += width
	}
	if origins != nil {
		*origins = append(*origins, len(text))
	}
	return string(decoded)
}

// escapeAt decodes the escape that text starts with. Size is 0 if there is none.
func escapeAt(text string) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	first, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if second, ok := codeUnit(text[6:]); ok {
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return first, 6
}

func codeUnit(text string) (rune, bool) {
	if len(text) < 6 || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err == nil
}
