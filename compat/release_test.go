package compat

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	releaseDir = "testdata/release-1c33148/"
	// releaseSource stands in for --demo, because the example cluster is free to change.
	releaseSource = "--from-file " + releaseDir + "snapshot.json --config.file " + releaseDir + "config.yaml"
)

var freeze = flag.Bool("freeze", false, "write a release's missing lists of facts; use only on that release's source")

// facts is a set of one-line statements about the product.
type facts map[string]bool

func (f facts) addf(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// checkPromises fails for each fact of the release that no longer holds. New facts pass.
func checkPromises(t *testing.T, name string, current facts) {
	t.Helper()
	path := releaseDir + name + ".txt"
	if _, err := os.Stat(path); *freeze && os.IsNotExist(err) && !t.Failed() {
		lines := strings.Join(slices.Sorted(maps.Keys(current)), "\n") + "\n"
		if err := os.WriteFile(path, []byte(lines), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// An empty file gives one empty line, which fails too.
	for promise := range strings.SplitSeq(strings.TrimSpace(readFile(t, path)), "\n") {
		if !current[promise] {
			t.Errorf("%s: no longer holds: %s", path, promise)
		}
	}
}
