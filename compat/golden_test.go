package compat

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/golden")

var (
	// Other timestamps come from the example cluster, whose clock is fixed.
	clockSample = regexp.MustCompile(`(?m)^(capacity_exporter_\w+_timestamp_seconds(?:\{.*\})?) [1-9]\S{9,}$`)
	buildSample = regexp.MustCompile(`(?m)^capacity_exporter_build_info\{.*$`)
	fileAge     = regexp.MustCompile(`(?m)^(From a file .* UTC) \(.*\)\.$`)
	quotedValue = regexp.MustCompile(`"[^"]*"`)
)

// mask hides what differs between two runs or two builds of the same source.
func mask(text string) string {
	text = clockSample.ReplaceAllString(text, "$1 <clock>")
	text = fileAge.ReplaceAllString(text, "$1 (<age>).")
	return buildSample.ReplaceAllStringFunc(text, func(line string) string {
		return quotedValue.ReplaceAllString(line, `"<build>"`)
	})
}

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	got = mask(got)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(strings.Split(readFile(t, path), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s changed. If that is meant, run \"go generate ./compat\". (-want +got)\n%s", path, diff)
	}
}
