package apiserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

// encodedLists has one list of three pods as Kubernetes' own encoders write it.
func encodedLists(t testing.TB) map[string][]byte {
	list := &corev1.PodList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"},
		ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "more"},
	}
	for i := range 3 {
		list.Items = append(list.Items, *fixture.Pod(fmt.Sprint("web/p", i), "n", "cpu=1", ""))
	}
	asJSON, err := json.Marshal(list)
	if err != nil {
		t.Fatal(err)
	}
	asProtobuf, err := runtime.Encode(protobuf.NewSerializer(nil, nil), list)
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{"json": asJSON, "protobuf": asProtobuf}
}

func podDecoder() *objectDecoder {
	return &objectDecoder{kind: kube.Pod, wire: wire.Reader{FactsOf: kube.FactsOf}}
}

func TestAListIsReadWholeOrFails(t *testing.T) {
	for encoding, whole := range encodedLists(t) {
		for length := range len(whole) + 1 {
			var names []string
			p := &page{objects: podDecoder(), visit: func(o kube.Object) error {
				names = append(names, o.GetName())
				return nil
			}}
			err := p.read(bufio.NewReader(bytes.NewReader(whole[:length])))
			complete := slices.Equal(names, []string{"p0", "p1", "p2"}) && p.meta.ResourceVersion == "7" &&
				p.meta.Continue == "more"
			if err == nil && !complete || err != nil && length == len(whole) {
				t.Fatalf(
					"%s, %d of %d bytes: got %v, %+v and error %v",
					encoding,
					length,
					len(whole),
					names,
					p.meta,
					err,
				)
			}
		}
	}
}

func FuzzPage(f *testing.F) {
	for _, list := range encodedLists(f) {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		p := &page{objects: podDecoder(), visit: func(kube.Object) error { return nil }}
		if err := p.read(bufio.NewReader(bytes.NewReader(body))); err == nil && p.name.Kind != "PodList" {
			t.Errorf("a %q passed for a list of pods", p.name.Kind)
		}
	})
}
