package dump

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// readFacts reads a dump with the shortcut or without, and counts the pods that took it.
func readFacts(text string, factsOf kube.FactsFunc) (pods []*kube.PodFacts, reduced int, err error) {
	sink := visitor(func(object kube.Object) error {
		switch pod := object.(type) {
		case *corev1.Pod:
			pods = append(pods, kube.FactsOf(pod))
		case *kube.ReducedPod:
			pods, reduced = append(pods, pod.Facts()), reduced+1
		}
		return nil
	})
	reader := Reader{Kinds: []kube.Kind{kube.Node, kube.Pod}, Sink: sink, FactsOf: factsOf, Warn: func(string) {}}
	err = reader.ReadAll([]Input{{Name: "dump", Reader: strings.NewReader(text)}})
	return pods, reduced, err
}

// wantSameEitherWay holds the shortcut to the decoder, in its pods and in the words of its error.
func wantSameEitherWay(t *testing.T, text string) (reduced int, err error) {
	t.Helper()
	want, _, wantErr := readFacts(text, nil)
	got, reduced, err := readFacts(text, kube.FactsOf)
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || !equality.Semantic.DeepEqual(got, want) {
		t.Errorf("%.300q: got %d pods and %v, want %d and %v", text, len(got), err, len(want), wantErr)
	}
	return reduced, err
}

func TestALongListTakesTheShortcutHoweverItIsSaved(t *testing.T) {
	// It is longer than the window and than a batch of YAML, and every tenth pod waits for a node.
	const count = 600
	var items []*corev1.Pod
	for i := range count {
		pod := fixture.Pod(fmt.Sprint("x/p", i), strings.Repeat("n", i%10), fmt.Sprintf("cpu=%dm", 1+i%7), "")
		pod.Spec.Containers[0].Args = []string{strings.Repeat("a long } line ", 40), "two\nlines", "é"}
		pod.CreationTimestamp.Time = pod.CreationTimestamp.AddDate(2000, 0, i)
		kube.Pod.Stamp(pod)
		items = append(items, pod)
	}
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
	compact, _ := json.Marshal(list)
	indented, _ := json.MarshalIndent(list, "", "    ")
	asYAML, _ := yaml.Marshal(list)
	for format, text := range map[string][]byte{"compact": compact, "indented": indented, "YAML": asYAML} {
		for saving, save := range savings() {
			if reduced, err := wantSameEitherWay(t, save(string(text))); err != nil || reduced != count*9/10 {
				t.Errorf("%s, %s: %d pods took the shortcut: %v", format, saving, reduced, err)
			}
		}
	}
}

// listsEndingIn puts an item after two pods, of which the second takes the shortcut.
func listsEndingIn(item string) []string {
	pod := func(name string) string {
		return `{"kind":"Pod","metadata":{"name":"` + name + `"},` + "\n" + `  "spec":{"nodeName":"n"}},` + "\n  "
	}
	items := `"items":[` + pod("a") + pod("b") + item + "\n]"
	return []string{`{` + items + `,"kind":"List"}`, `{"kind":"PodList",` + items + `}`, `{` + items + `,"kind":"PodList"}`}
}

// oddItems tells of each item whether it is refused in every kind of list.
func oddItems() map[string]bool {
	pod := func(meta, spec string) string {
		return `{"kind":"Pod","metadata":{"name":"p"` + meta + `},"spec":{"nodeName":"n"` + spec + `}}`
	}
	cpu := func(requests string) string {
		return pod("", `,"containers":[{"resources":{"requests":{`+requests+`}}}]`)
	}
	return map[string]bool{
		cpu(`"cpu":2`): false, cpu(`"cpu":"2 cores"`): true, cpu(`"cpu":"-1"`): true, cpu(`"cpu":1,"cpu":2`): true,
		pod(`,"name":"q"`, ""): true, pod("", `,"nodeName":"m"`): true, pod("", `,"priority":1,"priority":1`): true,
		pod(`,"creationTimestamp":"yesterday"`, ""): true, pod(`,"creationTimestamp":null`, ""): false,
		pod(`,"namespace":"\u0078"`, ""): false, pod(`,"namespace":7`, ""): true, pod(`,"uid":"\x"`, ""): true,
		pod(`,"generation":01`, ""): true, pod("", `,"init_containers":[]`): true, pod("", `,"novel":{}`): false,
		pod("", `,"volumes":{}`): true, pod("", `,"containers":[null]`): false, pod("", ","): true,
		pod("", `,"containers":[{"args":[`+strings.Repeat(`"",`, maxEntries)+`""]}]`):           true,
		`{"kind":"Pod","metadata":{"name":"b"},"spec":{"nodeName":"elsewhere"}}`:                true,
		`{"kind":"Pod","spec":{"nodeName":"n"}}`:                                                true,
		`{"kind":"pod","metadata":{"name":"p"},"spec":{"nodeName":"n"}}`:                        true,
		`{"apiVersion":"x.io/v1","kind":"Pod","metadata":{"name":"p"},"spec":{"nodeName":"n"}}`: false,
		`{"metadata":{"name":"p"},"spec":{"nodeName":"n","containers":[]}}`:                     false,
		`{"items":[` + pod("", "") + `]}`:                                                       false, `{"kind":"Pod",`: true, `7`: true, ``: true,
	}
}

func TestTheShortcutChangesNoAnswerAndNoError(t *testing.T) {
	for item, isRefused := range oddItems() {
		for _, list := range listsEndingIn(item) {
			if reduced, err := wantSameEitherWay(t, list); reduced == 0 || (err != nil) != isRefused {
				t.Errorf("%.200s: %d pods took the shortcut, and the error is %v", item, reduced, err)
			}
		}
	}
}

func TestAnErrorHasItsPathWhereverTheBufferEnds(t *testing.T) {
	for length := 0; length < 9000; length += 97 {
		item := `{"kind":"Pod","spec":{"containers":[{"lifecycle":{},"image":"` + strings.Repeat("x", length) +
			`","resources":{"requests":{"cpu":1,"cpu":2}}}]}}`
		_, _, err := readFacts(listsEndingIn(item)[0], kube.FactsOf)
		const want = "dump: line 5: the key items[2].spec.containers[0].resources.requests.cpu is repeated"
		if fmt.Sprint(err) != want {
			t.Fatalf("with an image of %d bytes: %v", length, err)
		}
	}
}

// The shortcut passes over a field that we never read even if its type is wrong, so it may accept more.
func FuzzShortcut(f *testing.F) {
	for item := range oddItems() {
		if len(item) < 1000 {
			f.Add(listsEndingIn(item)[1])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, _, wantErr := readFacts(text, nil)
		got, _, err := readFacts(text, kube.FactsOf)
		if wantErr == nil && (err != nil || !equality.Semantic.DeepEqual(got, want)) {
			t.Errorf("got %d pods and %v, want %d", len(got), err, len(want))
		}
	})
}
