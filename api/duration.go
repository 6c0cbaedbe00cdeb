package api

import (
	"fmt"
	"time"
)

// Duration is a positive span of time, written as a Go duration.
type Duration time.Duration

// UnmarshalText reads a form such as "1m30s".
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a positive duration such as 30s or 5m", text)
	}
	*d = Duration(parsed)
	return nil
}
