// Package docstest keeps the generated parts of the manual equal to the code that they describe.
package docstest

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update-docs", false, "rewrite the generated parts of the manual")

// Check fails unless the page has text between the comments "generated: NAME" and "end".
// With -update-docs it writes the text there instead.
func Check(t *testing.T, page, name, text string) {
	t.Helper()
	before, written, after := split(t, page, name)
	if *update {
		if err := os.WriteFile(page, []byte(before+text+after), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(strings.Split(written, "\n"), strings.Split(text, "\n")); diff != "" {
		t.Errorf("%s is out of date; run make generate (-page +code):\n%s", page, diff)
	}
}

// CodeList writes names as Markdown code, with commas between them.
func CodeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func split(t *testing.T, page, name string) (before, generated, after string) {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(string(content), start)
	generated, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no part between %q and %q", page, start, end)
	}
	return before + start, generated, end + after
}
