package dump

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	nodeJSON = `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n"},"status":{"capacity":{"cpu":"2"}}}`
	podJSON  = `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"x","name":"p"}}`
	nodeYAML = "apiVersion: v1\nkind: Node\nmetadata:\n  name: \"n\"\nstatus:\n  capacity: {cpu: 2}\n"
	podYAML  = "apiVersion: v1\nkind: Pod\nmetadata: {namespace: x, name: p}\n"
	// As kubectl cluster-info dump prints it: typed lists, then logs.
	clusterInfo = `{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"n"}}]}
{"kind":"ReplicationControllerList","apiVersion":"v1","items":[]}
{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"namespace":"x","name":"p"}}]}
==== START logs for container c of pod x/p ====
{"kind":"Pod","metadata":{"name":"only-a-log-line"}}
no line break==== END logs for container c of pod x/p ====
`
)

// shapes are the files that people have. Each holds the node n and the pod p.
func shapes() map[string]string {
	return map[string]string{
		"kubectl -o json":       "{\n\"apiVersion\":\"v1\",\n\"items\":[" + nodeJSON + ",\n" + podJSON + "],\n\"kind\":\"List\"}\n",
		"several JSON objects":  nodeJSON + "\n" + podJSON,
		"a JSON array":          "[" + nodeJSON + "," + podJSON + "]",
		"typed lists":           `{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"n"}}]}{"items":[{"metadata":{"name":"p"}}],"kind":"PodList"}`,
		"a list in a list":      `{"kind":"List","items":[{"kind":"List","items":[` + nodeJSON + `]},` + podJSON + `]}`,
		"other kinds":           nodeJSON + `{"apiVersion":"longhorn.io/v1","kind":"Node","metadata":{"name":"other"}}{"kind":"Service","spec":7}` + podJSON,
		"cluster-info dump":     clusterInfo,
		"kubectl -o yaml":       "apiVersion: v1\nitems:\n- " + nodeJSON + "\n- " + podJSON + "\nkind: List\n",
		"blank YAML documents":  "---\n# nothing\n---\n" + nodeYAML + "---\n\n---\n" + podYAML + "...\n",
		"files joined with cat": nodeYAML + "\ufeff---\n" + podYAML,
	}
}

func savings() map[string]func(string) string {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	return map[string]func(string) string{
		"plain":      func(text string) string { return text },
		"BOM":        func(text string) string { return "\ufeff" + text },
		"CRLF":       func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":         func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"PowerShell": utf16(unicode.LittleEndian),
		"UTF-16BE":   utf16(unicode.BigEndian),
		"gzip": func(text string) string {
			var zipped bytes.Buffer
			zipper := gzip.NewWriter(&zipped)
			_, _ = io.WriteString(zipper, text)
			_ = zipper.Close()
			return zipped.String()
		},
	}
}

// visitor is a sink that looks at each object.
type visitor func(kube.Object) error

func (v visitor) Put(_ kube.Kind, object kube.Object) error { return v(object) }
func (v visitor) MarkSynced(kube.Kind)                      {}

func read(in io.Reader) (names, warnings []string, err error) {
	err = Reader{
		Kinds: []kube.Kind{kube.Node, kube.Pod, kube.NodeMetrics},
		Sink: visitor(func(o kube.Object) error {
			names = append(names, o.GetObjectKind().GroupVersionKind().Kind+" "+o.GetName())
			return nil
		}),
		Warn: func(message string) { warnings = append(warnings, message) },
	}.ReadAll([]Input{{Name: "dump", Reader: in}})
	return names, warnings, err
}

func TestEveryShapeReadsTheSameHoweverItIsSaved(t *testing.T) {
	for shape, text := range shapes() {
		for saving, save := range savings() {
			names, warnings, err := read(strings.NewReader(save(text)))
			if got := strings.Join(names, ", "); err != nil || got != "Node n, Pod p" {
				t.Errorf("%s, %s: read %q, %v", shape, saving, got, err)
			}
			if warned := strings.Contains(strings.Join(warnings, ""), "without -A"); warned != (text == clusterInfo) {
				t.Errorf("%s, %s: warnings are %q", shape, saving, warnings)
			}
		}
	}
}

func badFiles() map[string]string {
	pod := func(cpu string) string {
		return `{"kind":"Pod","metadata":{"namespace":"x","name":"p"},"spec":{"containers":[{"resources":{"requests":{"cpu":` + cpu + `}}}]}}`
	}
	const field = "Pod x/p: spec.containers[0].resources.requests.cpu: "
	return map[string]string{
		"":                                                        "dump: is empty",
		"---\n# nothing\n":                                        "dump: is empty",
		nodeJSON + "\n" + pod(`"2 cores"`):                        "dump: line 2: " + field + `"2 cores" is not a quantity`,
		"---\n" + pod(`"Gi"`):                                     field + `"Gi" is not a quantity`,
		pod(`"-1"`):                                               field + `"-1" is negative`,
		pod(`"1e-999999999"`):                                     field + `the exponent of "1e-999999999" is out of range`,
		"{\"items\":[\n" + nodeJSON + ",\n{\"k":                   "dump: line 3: the file is cut short",
		"{\"kind\":\"Node\",\n\"spec\":,}":                        "dump: line 2: broken JSON at spec",
		nodeYAML + "---\na: 1\n b: 2\n":                           "dump: line 9: broken YAML",
		"NAME STATUS\nn Ready\n":                                  "expected the JSON or YAML that kubectl get -o json|yaml writes",
		`{"metadata":{"name":"n"}}`:                               "it has no kind",
		`{"kind":"pod","metadata":{"name":"p"}}`:                  `p: the kind "pod" must be written "Pod"`,
		`{"kind":"Ｐｏｄ","metadata":{"name":"p"}}`:                  `p: the kind "Ｐｏｄ" must be written "Pod"`,
		`{"kind":"Node"}`:                                         "Node with no name: metadata.name: is missing",
		`{"kind":"Node","metadata":{"name":"n","labels":[]}}`:     "Node n: metadata.labels: a list cannot stand for",
		`{"kind":"Snapshot","apiVersion":"capacity-exporter/v2"}`: "use a newer capacity-exporter",
		"kind:\u00a0Node\n":                                       "a no-break space follows a key",
		"\x1f\x8bnot gzip":                                        "broken gzip",
		strings.Repeat(`{"kind":"List","items":[`, 11) + strings.Repeat("]}", 11): "nested deeper than the limit of 8",
		`{"kind":"Node","spec":` + strings.Repeat("[", 10_001):                    "nested deeper than the limit of 10,000",
	}
}

func TestABadFileNamesThePlaceAndTheCause(t *testing.T) {
	for text, want := range badFiles() {
		if _, _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestACutGzipIsNotAShorterDump(t *testing.T) {
	zipped := savings()["gzip"](nodeJSON + "\n" + podJSON + "\n")
	names, _, err := read(strings.NewReader(zipped[:len(zipped)-4]))
	if err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("read %v, with the error %v", names, err)
	}
}

// endless repeats a text, and counts the bytes taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(buffer []byte) (int, error) {
	n := copy(buffer, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

func TestAnEndlessObjectIsRefusedAtTheLimit(t *testing.T) {
	for _, opening := range []string{`{"kind":"Node","note":"`, "kind: Node\nnote: "} {
		filler := &endless{text: strings.Repeat("x", 4096)}
		_, _, err := read(io.MultiReader(strings.NewReader(opening), filler))
		if err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") || filler.taken > 2*maxObjectBytes {
			t.Errorf("%q: %v after %d bytes", opening, err, filler.taken)
		}
	}
}

func TestAListIsHandedOnAsItIsRead(t *testing.T) {
	padding := strings.Repeat("x", 2000)
	for opening, item := range map[string]string{
		`{"items":[`: `{"kind":"Pod","metadata":{"name":"p"},"note":"` + padding + `"},`,
		"items:\n":   "- kind: Pod\n  metadata: {name: p}\n  note: " + padding + "\n",
	} {
		items, visited, enough := &endless{text: item}, 0, errors.New("enough")
		err := Reader{Kinds: []kube.Kind{kube.Pod}, Sink: visitor(func(kube.Object) error {
			visited++
			if visited == 2000 {
				return enough
			}
			return nil
		})}.ReadAll([]Input{{Name: "dump", Reader: io.MultiReader(strings.NewReader(opening), items)}})
		if ahead := items.taken - visited*len(item); visited != 2000 || ahead > 2*batchBytes {
			t.Errorf("%q: %d pods, with %d bytes read ahead: %v", opening, visited, ahead, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range shapes() {
		f.Add([]byte(text))
		f.Add([]byte(savings()["PowerShell"](text)))
	}
	for text := range badFiles() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := read(bytes.NewReader(data)); err != nil && !strings.HasPrefix(err.Error(), "dump: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
