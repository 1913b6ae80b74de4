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

// release is the commit that names a release. Its promises and inputs are in a directory of its own.
type release string

func releases() []release { return []release{"1c33148", "3948f91"} }

func (r release) path(name string) string { return "testdata/release-" + string(r) + "/" + name }

// source stands in for --demo, because the example cluster is free to change.
func (r release) source() string { return r.sourceUnder("config.yaml") }

func (r release) sourceUnder(config string) string {
	return " --from-file " + r.path("snapshot.json") + " --config.file " + r.path(config)
}

// question is a command or a request, and the name under which its answer's facts are listed.
type question struct{ name, text string }

// questions lists those in one section of the release's questions.txt.
func (r release) questions(t *testing.T, section string) []question {
	t.Helper()
	_, rest, _ := strings.Cut(readFile(t, r.path("questions.txt")), "["+section+"]\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	var questions []question
	for line := range strings.Lines(lines) {
		line = strings.ReplaceAll(strings.TrimSpace(line), " ./", " "+r.path(""))
		name, text, isNamed := strings.Cut(line, ": ")
		if !isNamed {
			text = name
		}
		questions = append(questions, question{name, text})
	}
	return questions
}

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	for _, r := range releases() {
		t.Run(string(r), func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

var freeze = flag.Bool("freeze", false, "write a release's missing lists of facts; use only on that release's source")

// facts is a set of one-line statements about the product.
type facts map[string]bool

func (f facts) addf(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// checkEveryRelease is for facts that need none of a release's inputs.
func checkEveryRelease(t *testing.T, name string, current facts) {
	t.Helper()
	for _, r := range releases() {
		r.checkPromises(t, name, current)
	}
}

// checkPromises fails for each fact of the release that no longer holds. New facts pass.
func (r release) checkPromises(t *testing.T, name string, current facts) {
	t.Helper()
	path := r.path(name + ".txt")
	if _, err := os.Stat(path); *freeze && os.IsNotExist(err) && !t.Failed() {
		lines := strings.Join(slices.Sorted(maps.Keys(current)), "\n") + "\n"
		if err := os.WriteFile(path, []byte(lines), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// An empty file gives one empty line, which fails too. A release with nothing to promise says so in a comment.
	for promise := range strings.SplitSeq(strings.TrimSpace(readFile(t, path)), "\n") {
		if !current[promise] && !strings.HasPrefix(promise, "#") {
			t.Errorf("%s: no longer holds: %s", path, promise)
		}
	}
}
