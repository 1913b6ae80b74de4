// Package buildinfo gives a binary its version when no release build stamped one.
package buildinfo

import (
	"runtime/debug"

	"github.com/prometheus/common/version"
)

// FillVersion falls back on the version of the module, which "go install" records.
func FillVersion() {
	if build, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version = build.Main.Version
	}
}
