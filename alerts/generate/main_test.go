package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCommittedFileIsCurrent(t *testing.T) {
	rules := read(t, source)
	for form, text := range map[string]string{
		"as committed":      rules,
		"with BOM and CRLF": "\ufeff" + strings.ReplaceAll(rules, "\n", "\r\n"),
	} {
		wrapped, err := wrap(text)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(read(t, target), wrapped); diff != "" {
			t.Errorf("%s differs from %s %s; run make generate\n%s", target, source, form, diff)
		}
	}
}

func TestSpecIsTheRuleFile(t *testing.T) {
	var plain map[string]any
	var object struct{ Spec map[string]any }
	if err := yaml.Unmarshal([]byte(read(t, source)), &plain); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(read(t, target)), &object); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(plain, object.Spec); diff != "" {
		t.Error(diff)
	}
}

func TestFileWithoutGroupsIsRefused(t *testing.T) {
	if _, err := wrap("# groups:\n"); err == nil {
		t.Error("no error")
	}
}
