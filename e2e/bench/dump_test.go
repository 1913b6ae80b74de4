//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// firstRelease is the yardstick for reading a dump.
const firstRelease = "1c33148"

func buildFirstRelease(b *testing.B) string { return buildRelease(b, firstRelease) }

// buildRelease builds one from the history of the checkout, once.
func buildRelease(b *testing.B, commit string) string {
	binary := filepath.Join(testenv.Root(), ".tools", "built", "capacity-exporter-"+commit)
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	dir := b.TempDir()
	archive := filepath.Join(dir, "release.tar")
	testenv.Run(b, "", "git", "-C", testenv.Root(), "archive", "-o", archive, commit).OK(b)
	testenv.Run(b, "", "tar", "-C", dir, "-xf", archive).OK(b)
	testenv.Run(b, "", "go", "build", "-C", dir, "-o", binary, "./cmd/capacity-exporter").OK(b)
	return binary
}

// dumpFormat writes a List as kubectl get does.
type dumpFormat struct {
	name, opening, separator, closing string
	// item gets an object with sorted keys.
	item func(object map[string]any) ([]byte, error)
}

func jsonDump() dumpFormat {
	const indent = "        "
	return dumpFormat{
		name: "JSON", opening: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n" + indent,
		separator: ",\n" + indent, closing: "\n    ],\n    \"kind\": \"List\"\n}\n",
		item: func(object map[string]any) ([]byte, error) { return json.MarshalIndent(object, indent, "    ") },
	}
}

func yamlDump() dumpFormat {
	return dumpFormat{
		name: "YAML", opening: "apiVersion: v1\nitems:\n", closing: "kind: List\n",
		item: func(object map[string]any) ([]byte, error) { return yaml.Marshal([]any{object}) },
	}
}

// encode leaves out the managed fields, as kubectl does.
func (f dumpFormat) encode(b *testing.B, kind kube.Kind, object kube.Object) string {
	kind.Stamp(object)
	object.SetManagedFields(nil)
	var fields map[string]any
	text, err := json.Marshal(object)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	testenv.Must(b, errors.Join(err, decoder.Decode(&fields)))
	text, err = f.item(fields)
	testenv.Must(b, err)
	return string(text)
}

// write returns the file's path. It encodes each shape once, because YAML takes a millisecond for each pod.
func (f dumpFormat) write(b *testing.B, g generator) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "dump."+strings.ToLower(f.name)))
	testenv.Must(b, err)
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprint(out, f.opening)
	for i := range g.nodes {
		fmt.Fprint(out, f.encode(b, kube.Node, g.node(i)), f.separator)
	}
	shapes := first(podShapes, func(i int) string {
		pod := named(g.podShapes[i], "WORKLOAD", "HASH")
		pod.Namespace, pod.Name, pod.UID, pod.Spec.NodeName = "NAMESPACE", "POD-NAME", "POD-UID", "NODE-NAME"
		return f.encode(b, kube.Pod, pod)
	})
	for i := range g.pods() {
		pod, text := g.pod(i), shapes[g.shapeOf(i)]
		text = strings.ReplaceAll(text, "WORKLOAD", pod.Spec.Containers[0].Name)
		text = strings.ReplaceAll(text, "HASH", "h"+pod.Labels["pod-template-hash"])
		text = strings.Replace(strings.Replace(text, "NAMESPACE", pod.Namespace, 1), "POD-NAME", pod.Name, 1)
		text = strings.Replace(strings.Replace(text, "POD-UID", string(pod.UID), 1), "NODE-NAME", pod.Spec.NodeName, 1)
		if i > 0 {
			fmt.Fprint(out, f.separator)
		}
		fmt.Fprint(out, text)
	}
	fmt.Fprint(out, f.closing)
	testenv.Must(b, errors.Join(out.Flush(), file.Close()))
	return file.Name()
}

// reportFrom returns the CPU seconds that a report takes, and its CSV.
func reportFrom(b *testing.B, binary, file string) (float64, string) {
	command := exec.CommandContext(b.Context(), binary, "report", "--from-file="+file, "-o", "csv")
	output, err := command.Output()
	testenv.Must(b, err)
	return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), string(output)
}

// measureDump gives the CPU seconds that a report takes us, and the first release.
func measureDump(b *testing.B, g generator, format dumpFormat) (ours, theirs float64) {
	file := format.write(b, g)
	defer os.Remove(file)
	ours, ourReport := reportFrom(b, testenv.Build(b, "capacity-exporter"), file)
	theirs, theirReport := reportFrom(b, buildFirstRelease(b), file)
	checkSameRows(b, ourReport, theirReport)
	return ours, theirs
}

// checkSameRows allows for the columns that have been added since the release.
func checkSameRows(b *testing.B, ours, theirs string) {
	ourRows, theirRows := strings.Fields(ours), strings.Fields(theirs)
	if len(ourRows) != len(theirRows) || len(ourRows) < pools {
		b.Fatalf("the report has %d rows, and the release's %d", len(ourRows), len(theirRows))
	}
	for i, row := range theirRows {
		if !strings.HasPrefix(ourRows[i], row) {
			b.Fatalf("the report has %q where the release's has %q", ourRows[i], row)
		}
	}
}

// writeDump writes the cluster as one compact JSON List with managed fields, and returns the file and its size.
func (c *cluster) writeDump(b *testing.B) (string, int64) {
	file, err := os.Create(filepath.Join(b.TempDir(), "dump.json"))
	testenv.Must(b, err)
	out := bufio.NewWriter(file)
	encoder, before := json.NewEncoder(out), `{"apiVersion":"v1","items":[`
	write := func(kind kube.Kind, item kube.Object) {
		kind.Stamp(item)
		fmt.Fprint(out, before)
		before = ","
		testenv.Must(b, encoder.Encode(item))
	}
	for i := range c.nodes {
		write(kube.Node, c.node(i))
	}
	for i := range c.pods() {
		write(kube.Pod, c.pod(i))
	}
	fmt.Fprint(out, `],"kind":"List"}`)
	testenv.Must(b, out.Flush())
	info, err := file.Stat()
	testenv.Must(b, errors.Join(err, file.Close()))
	return file.Name(), info.Size()
}
