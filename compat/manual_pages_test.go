package compat

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// GitHub makes an anchor of a heading by dropping these, and putting hyphens for spaces.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// A comment or a message names a page from the root of the repository.
	namedPage = regexp.MustCompile(`(?:^|[\s("])(docs/[a-z0-9/-]+\.md(?:#[a-z0-9-]+)?)`)
	routeRow  = regexp.MustCompile("(?m)^\\| `(/[^`]*)`")
)

// filesEndingIn lists the repository's own files with one of these extensions.
func filesEndingIn(t *testing.T, extensions ...string) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", ".tools", "node_modules", "testdata", "dist"}, entry.Name()) {
			return filepath.SkipDir
		}
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no files ending in %v: %v", extensions, err)
	}
	return paths
}

func prose(t *testing.T, page string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(readFile(t, page), "")
}

func checkTarget(t *testing.T, from, path, anchor string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		t.Errorf("%s: %v", from, err)
		return
	}
	if anchor == "" {
		return
	}
	for _, title := range heading.FindAllStringSubmatch(prose(t, path), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return
		}
	}
	t.Errorf("%s: %s has no heading for #%s", from, path, anchor)
}

func TestManualLinksResolve(t *testing.T) {
	linked := map[string]bool{}
	pages := filesEndingIn(t, ".md")
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			switch path, anchor, _ := strings.Cut(match[1], "#"); {
			case strings.Contains(path, "://"):
			case path == "":
				checkTarget(t, page, page, anchor)
			default:
				path = filepath.Join(filepath.Dir(page), path)
				linked[path] = true
				checkTarget(t, page, path, anchor)
			}
		}
	}
	for _, page := range pages {
		if strings.HasPrefix(page, filepath.Join(moduleRoot, "docs")) && !linked[page] {
			t.Errorf("no page links to %s", page)
		}
	}
}

func TestManualHasThePagesThatTheCodeNames(t *testing.T) {
	for _, file := range filesEndingIn(t, ".go", ".yaml", ".yml", ".tpl", ".txt", ".json", ".sh") {
		for _, match := range namedPage.FindAllStringSubmatch(readFile(t, file), -1) {
			path, anchor, _ := strings.Cut(match[1], "#")
			checkTarget(t, file, filepath.Join(moduleRoot, path), anchor)
		}
	}
}

func TestManualRoutesAnswer(t *testing.T) {
	routes := routeRow.FindAllStringSubmatch(readFile(t, moduleRoot+"/docs/http.md"), -1)
	if len(routes) == 0 {
		t.Fatal("docs/http.md has no table of routes")
	}
	example := startServer(t, exporter, "--demo", "--web.enable-fit")
	for _, route := range routes {
		if got := example.get(t, route[1]); got.status != http.StatusOK {
			t.Errorf("%s: status %d: %s", route[1], got.status, got.body)
		}
	}
}
