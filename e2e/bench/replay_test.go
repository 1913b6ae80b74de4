//go:build bench

package bench

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// replay stands in for an API server that is too large for one machine. It serves protobuf lists, paged or
// streamed, and watches. Changes show in watches only.
type replay map[string]*replayedKind

type replayedKind struct {
	collection

	mu     sync.Mutex
	events [][]byte
	// grown is closed at the next event.
	grown chan struct{}
}

// collection is objects of one kind, marshalled beforehand.
type collection struct {
	kind  kube.Kind
	items [][]byte
}

type message interface{ Marshal() ([]byte, error) }

func marshal(m message) []byte {
	data, err := m.Marshal()
	if err != nil {
		panic(err)
	}
	return data
}

// collect puts the objects in order of name, as the API server and metrics-server do.
func collect(kind kube.Kind, objects []kube.Object) collection {
	slices.SortFunc(objects, kube.CompareNames)
	return collection{kind, first(len(objects), func(i int) []byte { return marshal(objects[i].(message)) })}
}

func newReplay(g generator) replay {
	byPath := replay{}
	for _, kind := range kube.Kinds(kube.ForEverything) {
		byPath[kind.Path()] = &replayedKind{collection: collection{kind: kind}, grown: make(chan struct{})}
	}
	for kind, objects := range g.objects {
		byPath[kind.Path()].collection = collect(kind, objects)
	}
	return byPath
}

// firstVersion is above the resource version of any recorded shape. A kind's nth event has the nth after it.
const firstVersion = 1_000_000

func (s replay) apply(change watch.EventType, kind kube.Kind, object kube.Object) error {
	k := s[kind.Path()]
	k.mu.Lock()
	defer k.mu.Unlock()
	object.SetResourceVersion(strconv.Itoa(firstVersion + len(k.events) + 1))
	k.events = append(k.events, k.event(change, marshal(object.(message))))
	close(k.grown)
	k.grown = make(chan struct{})
	return nil
}

// since lists the events after a resource version.
func (k *replayedKind) since(version int) (events [][]byte, grown <-chan struct{}) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.events[version-firstVersion:], k.grown
}

func (k *replayedKind) version() int {
	events, _ := k.since(firstVersion)
	return firstVersion + len(events)
}

func (s replay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k, query := s[r.URL.Path], r.URL.Query()
	switch {
	case r.URL.Path == "/version":
		fmt.Fprint(w, `{"major":"1","minor":"34"}`)
	case k == nil:
		http.NotFound(w, r)
	case query.Has("watch"):
		k.watch(w, r)
	default:
		from, _ := strconv.Atoi(query.Get("continue"))
		limit, _ := strconv.Atoi(query.Get("limit"))
		items, meta := k.items[from:], metav1.ListMeta{ResourceVersion: strconv.Itoa(k.version())}
		// Like the real one, it ignores the limit when any version will do.
		if limit > 0 && limit < len(items) && query.Get("resourceVersion") != "0" {
			items, meta.Continue = items[:limit], strconv.Itoa(from+limit)
		}
		collection{k.kind, items}.write(w, meta)
	}
}

func envelope(apiVersion, kind string, raw []byte) []byte {
	unknown := &runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}, Raw: raw}
	return append([]byte("k8s\x00"), marshal(unknown)...)
}

func (c collection) write(w http.ResponseWriter, meta metav1.ListMeta) {
	list := protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), marshal(&meta))
	for _, item := range c.items {
		list = protowire.AppendBytes(protowire.AppendTag(list, 2, protowire.BytesType), item)
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_, _ = w.Write(envelope(c.kind.APIVersion, c.kind.Name+"List", list))
}

func (c collection) event(change watch.EventType, item []byte) []byte {
	object := runtime.RawExtension{Raw: envelope(c.kind.APIVersion, c.kind.Name, item)}
	event := marshal(&metav1.WatchEvent{Type: string(change), Object: object})
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...)
}

func (c collection) bookmark(version int, annotations map[string]string) []byte {
	// Every kind has its metadata in field 1, so any will do.
	meta := metav1.ObjectMeta{ResourceVersion: strconv.Itoa(version), Annotations: annotations}
	return c.event(watch.Bookmark, marshal(&metav1.PartialObjectMetadata{ObjectMeta: meta}))
}

func (k *replayedKind) watch(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	query := r.URL.Query()
	version, _ := strconv.Atoi(query.Get("resourceVersion"))
	if query.Has("sendInitialEvents") {
		version = k.version()
		// A stream promises no order, so replicas are not neighbours in it.
		for _, at := range rand.New(rand.NewPCG(4, 0)).Perm(len(k.items)) {
			_, _ = w.Write(k.event(watch.Added, k.items[at]))
		}
		_, _ = w.Write(k.bookmark(version, map[string]string{metav1.InitialEventsAnnotationKey: "true"}))
	}
	var end <-chan time.Time
	if seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")); seconds > 0 {
		end = time.After(time.Duration(seconds) * time.Second)
	}
	for {
		events, grown := k.since(version)
		for _, event := range events {
			_, _ = w.Write(event)
		}
		version += len(events)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
			return
		case <-end:
			// Like the real one, it ends a watch with a bookmark.
			_, _ = w.Write(k.bookmark(version, nil))
			return
		case <-grown:
		}
	}
}
