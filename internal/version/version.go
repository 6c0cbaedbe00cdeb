// Package version names the build.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release archive.
var release string

// String returns the release, or else what Go recorded of the module, without a leading v.
func String() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); name == "" && ok && info.Main.Version != "(devel)" {
		name = info.Main.Version
	}
	return cmp.Or(strings.TrimPrefix(name, "v"), "0.0.0-dev")
}
