package dump

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml/kyaml"
)

// numbered joins count copies of a format, each with its number.
func numbered(format string, count int, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func TestAnObjectReadsUpToEachLimitAndNoFurther(t *testing.T) {
	pod := func(spec string) string { return `{"kind":"Pod","metadata":{"name":"p"},"spec":{` + spec + "}}" }
	empties := func(count int) string { return "[" + strings.Repeat("{},", count-1) + "{}]" }
	requests := func(format string, count int) string {
		return `{"resources":{"requests":{` + numbered(format, count, ",") + "}}}"
	}
	twoContainers := func(first, second string) string { return pod(`"containers":[` + first + "," + second + "]") }
	aliases := func(count int) string {
		return podYAML + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", count) + "]\n"
	}
	for name, c := range map[string]struct{ text, refusal string }{
		"10,000 containers": {pod(`"containers":` + empties(10_000)), ""},
		"10,001 containers": {
			pod(`"containers":` + empties(10_001)), "Pod p: spec.containers: has more than the limit of 10,000 entries",
		},
		"10,000 keys":               {pod(`"nodeSelector":{` + numbered(`"%d":""`, 10_000, ",") + "}"), ""},
		"10,001 keys":               {pod(`"nodeSelector":{` + numbered(`"%d":""`, 10_001, ",") + "}"), "spec.nodeSelector: has"},
		"top keys":                  {"{" + numbered(`"%d":0`, 10_001, ",") + "}", "limit of 10,000 entries"},
		"many lists":                {pod(numbered(`"%d":`+empties(9_000), 30, ",")), "limit of 250,000"},
		"1,000 names":               {twoContainers(requests(`"a/%d":1`, 1_000), requests(`"a/%d":1`, 1_000)), ""},
		"1,001 names":               {twoContainers(requests(`"a/%d":1`, 500), requests(`"b/%d":1`, 501)), "1,000 resource names"},
		"JSON":                      {pod(`"containers":` + empties(500_000)), "line 1: an object has more than the limit of 400,000"},
		"flow YAML":                 {podYAML + "spec: {containers: " + empties(300_000) + "}", "line 4: an object has more than"},
		"block YAML":                {podYAML + "a:\n" + strings.Repeat("-\n", 400_000), "limit of 400,000"},
		"few aliases":               {aliases(20), ""},
		"aliases":                   {aliases(20_000), "aliases expand past the limit"},
		"aliases in many documents": {strings.Repeat(aliases(100)+"---\n", 3), "aliases expand past the limit"},
		"an alias loop":             {podYAML + "a: &a [*a]", "nested deeper than the limit"},
		"a merge loop":              {podYAML + "a: &a {<<: *a}", "nested deeper than the limit"},
	} {
		_, _, err := read(strings.NewReader(c.text))
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %.200v, want %q", name, err, c.refusal)
		}
	}
}

// listLayout is a way to write a list. Its item has verbs for a name and some padding.
type listLayout struct{ opening, item, separator, closing string }

func listLayouts() map[string]listLayout {
	const (
		inJSON  = `{"kind":"Pod","metadata":{"name":"p%d"},"note":"%s"}`
		inFlow  = `{kind: Pod, a: it's, b: "], \"[", c: 'x''], y', metadata: {name: p%d}, note: %s}`
		inBlock = "- kind: Pod\n  metadata:\n    name: p%d\n  args:\n  - items:\n    - x\n  text: |\n    - [\n  note: %s\n"
	)
	indented := "    " + strings.ReplaceAll(strings.TrimSuffix(inBlock, "\n"), "\n", "\n    ") + "\n"
	return map[string]listLayout{
		"JSON":           {`{"items":[`, inJSON, ",", `],"kind":"List"}`},
		"a JSON array":   {"[", inJSON, ",\n", "]"},
		"nested JSON":    {`{"items":[{"items":[`, inJSON, ",", `],"kind":"List"}],"kind":"List"}`},
		"block":          {"apiVersion: v1\nitems:\n", inBlock, "", "kind: List\n"},
		"indented items": {"kind: List\n\"items\": # all\n\n", indented, "# next\n", ""},
		"a block array":  {"", inBlock, "", ""},
		"flow items":     {"items:\n", "- " + inFlow + "\n", "", ""},
		"no item kinds": {
			"apiVersion: v1\nitems:\n",
			"- metadata: {name: p%d}\n  note: %s\n",
			"",
			"kind: PodList\n",
		},
		"aliases": {
			"items:\n- &first {kind: Service, spec: &spec {}}\n",
			"- <<: *first\n  kind: Pod\n  spec: *spec\n  metadata: {name: p%d}\n  note: %s\n", "", "",
		},
	}
}

func (l listLayout) write(count, paddingBytes int) string {
	item := strings.Replace(l.item, "%s", strings.Repeat("x", paddingBytes), 1)
	return l.opening + numbered(item, count, l.separator) + l.closing
}

func wantPods(t *testing.T, text string, count int) {
	t.Helper()
	names, _, err := read(strings.NewReader(text))
	if err != nil || strings.Join(names, ",") != numbered("Pod p%d", count, ",") {
		t.Errorf("read %d of %d pods: %v", len(names), count, err)
	}
}

func TestAListOverTheLimitOfAnObjectReadsInEveryLayout(t *testing.T) {
	const count, paddingBytes = 180, 100_000
	for name, layout := range listLayouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantPods(t, layout.write(3, 1), 3)
			wantPods(t, layout.write(count, paddingBytes), count)
		})
	}
	for _, saving := range []string{"gzip", "PowerShell", "CR"} {
		t.Run(saving, func(t *testing.T) {
			t.Parallel()
			wantPods(t, savings()[saving](listLayouts()["block"].write(count, paddingBytes)), count)
		})
	}
}

// The list is written by the library behind kubectl get -o kyaml.
func TestALongListReadsInKYAML(t *testing.T) {
	const count = 180
	item := `{"kind":"Pod","metadata":{"name":"p%d"},"spec":{"containers":[{"name":"a"},{"name":"b"}]},` +
		`"note":"one\n  }, {\n` + strings.Repeat("x", 100_000) + `"}`
	list := `{"apiVersion":"v1","items":[` + numbered(item, count, ",") + `],"kind":"List"}`
	var text strings.Builder
	if err := new(kyaml.Encoder).FromYAML(strings.NewReader(list), &text); err != nil {
		t.Fatal(err)
	}
	wantPods(t, text.String(), count)
}

func TestOtherLayoutsOfYAMLReadUpToTheLimitOfAnObject(t *testing.T) {
	const item = "{kind: Pod, metadata: {name: p%d}, note: %s}"
	for name, layout := range map[string]listLayout{
		"flow on one line": {"{kind: List, items: [", item, ", ", "]}"},
		"flow in a block":  {"kind: List\nitems: [\n  ", item, ",\n  ", "]\nmetadata: {}\n"},
		"indented keys":    {"  kind: List\n  items: &all\n", "  - " + item + "\n", "", ""},
		"a list in a list": {"items:\n- items:\n", "  - " + item + "\n", "", "  kind: List\nkind: List\n"},
	} {
		t.Run(name, func(t *testing.T) {
			wantPods(t, layout.write(6, 100_000), 6)
			_, _, err := read(strings.NewReader(layout.write(180, 100_000)))
			if err == nil || !strings.Contains(err.Error(), "16 MiB (a longer list must be JSON") {
				t.Errorf("a long list gives %v", err)
			}
		})
	}
}

func TestAnErrorLateInALongListNamesItsLine(t *testing.T) {
	for want, text := range map[string]string{
		"line 30002": "items:\n" + strings.Repeat("- {kind: Service}\n", 30_000) + "- {a: 1, a: 2}\n",
		"line 60003": "{\n  items: [{\n" + strings.Repeat("    kind: Service,\n  }, {\n", 30_000) +
			"    a: 1, a: 2,\n  }],\n}\n",
	} {
		_, _, err := read(strings.NewReader(text))
		if want += `: the key "a" is repeated`; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
