package words

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/docstest"
)

//go:generate go test -run TestReference -update-docs .

// declaredCauses reads the constants of the type finding.Cause from the analyses' source.
func declaredCauses(t *testing.T) (declared []finding.Cause) {
	t.Helper()
	files, _ := filepath.Glob("../../analysis/*/*.go")
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, isValue := node.(*ast.ValueSpec)
			if !isValue || spec.Type == nil || len(spec.Values) != 1 {
				continue
			}
			if name := types.ExprString(spec.Type); name == "finding.Cause" || name == "Cause" && file.Name.Name == "finding" {
				text, _ := strconv.Unquote(types.ExprString(spec.Values[0]))
				declared = append(declared, finding.Cause(text))
			}
		}
	}
	return declared
}

// Two causes with one text would share their words, so the lists are compared with their repeats.
func TestEveryCauseHasItsOwnWords(t *testing.T) {
	declared := slices.Sorted(slices.Values(declaredCauses(t)))
	if diff := cmp.Diff(declared, slices.Sorted(maps.Keys(causes))); diff != "" {
		t.Errorf("-declared +worded:\n%s", diff)
	}
	for _, cause := range declared {
		if text := Detail(cause.With("cpu", "b", "c", "d", "e", "f"), finding.Object{Name: "n"}); strings.ContainsAny(text, "${}") {
			t.Errorf("%s leaves a placeholder: %s", cause, text)
		}
	}
}

func TestANameIsNeverReadAsAPlaceholder(t *testing.T) {
	if got := Detail(finding.KindNotRead.With("$2 ${objects}", "x")); !strings.HasPrefix(got, "$2 ${objects}") {
		t.Errorf("got %q", got)
	}
}

func TestReferenceOfFindings(t *testing.T) {
	gives := map[finding.Verdict]string{
		finding.TooFew: "It makes the answer no.", finding.CannotTell: `It makes the answer "cannot tell".`, "": "It only informs.",
	}
	var page strings.Builder
	for _, code := range finding.Codes() {
		meaning := MeaningOf(code)
		if meaning.Means == "" || code.Verdict() != "" && (meaning.Do == "" || meaning.Brief == "") {
			t.Errorf("%s lacks words: %+v", code, meaning)
		}
		opening := gives[code.Verdict()]
		if _, isOfCheck := checkMeanings[code]; isOfCheck {
			opening = "[`check`](check.md) reports it."
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s %s", code, opening, meaning.Means)
		if !code.CanBeAccepted() {
			page.WriteString(" It cannot be accepted.")
		}
		if meaning.Do != "" {
			page.WriteString("\n\n**What to do:** " + meaning.Do)
		}
		page.WriteString("\n")
	}
	docstest.Check(t, "../../../docs/findings.md", "codes", page.String())
}
