package compat

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	// A block is a file if the sentence before it ends in "as `NAME`:".
	savedAs       = regexp.MustCompile("as\\s`([\\w.-]+)`:\\s*$")
	shellComment  = regexp.MustCompile(`\s+# .*`)
	servesExample = regexp.MustCompile(`^` + exporter + `( --demo)?$`)
)

// step is a command of the manual, and what the manual quotes of its output.
type step struct{ command, quoted string }

// TestManualCommands types each page's commands into a shell, in an empty directory. In the README and the guides it
// runs them all. The other pages also show commands that need a cluster or a tool, so there it runs those on the
// example and those whose output is quoted.
func TestManualCommands(t *testing.T) {
	for _, page := range filesEndingIn(t, ".md") {
		name := strings.TrimPrefix(filepath.ToSlash(page), moduleRoot+"/")
		isGuide := name == "README.md" || strings.HasPrefix(name, "docs/guides/")
		if !isGuide && !strings.HasPrefix(name, "docs/") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if ran := followPage(t, readFile(t, page), isGuide); isGuide && ran == 0 {
				t.Error("found nothing to run")
			}
		})
	}
}

func followPage(t *testing.T, text string, runAll bool) (ran int) {
	t.Helper()
	shell := &shell{dir: t.TempDir()}
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
		language, block := text[at[2]:at[3]], text[at[4]:at[5]]
		if file := savedAs.FindStringSubmatch(text[:at[0]]); file != nil {
			shell.save(t, file[1], block)
			continue
		}
		if language == "go" && runAll {
			compile(t, shell.save(t, "main.go", block))
			ran++
		}
		for _, step := range stepsOf(language, block) {
			if runAll || language == "console" || strings.Contains(step.command, "--demo") {
				shell.follow(t, step)
				ran++
			}
		}
	}
	return ran
}

func stepsOf(language, block string) []step {
	var steps []step
	for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", " ")) {
		command, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		switch {
		case language == "sh" && command != "", language == "console" && prompted:
			steps = append(steps, step{command: shellComment.ReplaceAllString(command, "")})
		case language == "console" && len(steps) > 0:
			steps[len(steps)-1].quoted += line
		}
	}
	return steps
}

// shell is a reader's terminal: a directory, and the last exit code.
type shell struct {
	dir      string
	exitCode int
}

func (s *shell) save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (s *shell) follow(t *testing.T, step step) {
	t.Helper()
	var output string
	switch {
	case step.command == "go install ./cmd/"+exporter:
		return // TestMain has built that package.
	case servesExample.MatchString(step.command):
		page := startServer(t, exporter, "--demo").get(t, "/")
		if page.status != http.StatusOK || !strings.Contains(page.body, "example-general-2") {
			t.Errorf("%s: the page has status %d, or lacks the example's nodes", step.command, page.status)
		}
		return
	case step.command == "echo $?":
		output = strconv.Itoa(s.exitCode)
	default:
		output = s.run(t, step.command)
	}
	if step.quoted != "" && !isQuoteOf(step.quoted, output) {
		t.Errorf("%s: the manual quotes\n%s\nbut it printed\n%s", step.command, step.quoted, output)
	}
}

func (s *shell) run(t *testing.T, line string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Env = command(t, exporter).Env
	cmd.Env = append(cmd.Env, "PATH="+binDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &stdout, &stderr
	err := cmd.Run()
	s.exitCode = cmd.ProcessState.ExitCode()
	// 1 and 3 are verdicts. A pipe hides the exit code of its first command, but not its error.
	if !slices.Contains([]int{0, 1, 3}, s.exitCode) || strings.Contains(stderr.String(), "error:") {
		t.Errorf("%s: %v\n%s", line, err, &stderr)
	}
	return stdout.String()
}

// isQuoteOf takes "..." for any text, and ignores how the rest is aligned or wrapped.
func isQuoteOf(quoted, output string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var parts []string
	for part := range strings.SplitSeq(quoted, "...") {
		parts = append(parts, regexp.QuoteMeta(squeeze(part)))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(squeeze(output))
}

func compile(t *testing.T, file string) {
	t.Helper()
	// Listing a package with its export data compiles it, and spares the link.
	if output, err := exec.CommandContext(t.Context(), "go", "list", "-export", file).CombinedOutput(); err != nil {
		t.Errorf("the program does not compile: %v\n%s", err, output)
	}
}

func TestManualQuotesMustBeTrue(t *testing.T) {
	const output = "Yes: room for 12.\n\nNODE  ROOM\na       12\n"
	for quoted, want := range map[string]bool{
		output:                    true,
		"...\nNODE ROOM\n...\n":   true,
		"Yes: room for 1.\n...\n": false,
		"NODE ROOM\na 12\n":       false,
		"...\na 12\n...\nYes\n":   false,
	} {
		if got := isQuoteOf(quoted, output); got != want {
			t.Errorf("%q: got %v", quoted, got)
		}
	}
}
