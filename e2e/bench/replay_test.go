//go:build bench

package bench

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// replay stands in for an API server that is too large for one machine. It
// serves protobuf lists, paged or streamed, and watches that carry pod changes.
type replay struct {
	generator
	byResource map[string]collection

	mu      sync.Mutex
	changes [][]byte
}

// collection is objects of one kind, marshalled beforehand.
type collection struct {
	kind  string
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

func collect[M message](kind string, count int, item func(int) M) collection {
	c := collection{kind: kind}
	for i := range count {
		c.items = append(c.items, marshal(item(i)))
	}
	return c
}

func newReplay(g generator) *replay {
	return &replay{generator: g, byResource: map[string]collection{
		"nodes": collect("Node", g.nodes, g.node), "pods": collect("Pod", g.pods(), g.pod), "resourcequotas": {kind: "ResourceQuota"},
	}}
}

// firstVersion is the resource version of every list, above that of any recorded shape. Change n has the nth after it.
const firstVersion = 1_000_000

func (s *replay) changePod(i int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	pod := s.pod(i)
	pod.ResourceVersion, pod.Status.Message = strconv.Itoa(firstVersion+len(s.changes)+1), "changed"
	s.changes = append(s.changes, marshal(pod))
	return nil
}

func (s *replay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c, known := s.byResource[path.Base(r.URL.Path)]
	query := r.URL.Query()
	switch {
	case r.URL.Path == "/version":
		fmt.Fprint(w, `{"major":"1","minor":"34"}`)
	case !known:
		http.NotFound(w, r)
	case query.Has("watch"):
		s.watch(w, r, c)
	default:
		from, _ := strconv.Atoi(query.Get("continue"))
		items, meta := c.items[from:], metav1.ListMeta{ResourceVersion: strconv.Itoa(firstVersion)}
		// Like the real one, it ignores the limit when any version will do.
		if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && limit < len(items) && query.Get("resourceVersion") != "0" {
			items, meta.Continue = items[:limit], strconv.Itoa(from+limit)
		}
		writeList(w, "v1", collection{c.kind, items}, meta)
	}
}

func envelope(apiVersion, kind string, raw []byte) []byte {
	return append([]byte("k8s\x00"), marshal(&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}, Raw: raw})...)
}

func writeList(w http.ResponseWriter, apiVersion string, c collection, meta metav1.ListMeta) {
	list := protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), marshal(&meta))
	for _, item := range c.items {
		list = protowire.AppendBytes(protowire.AppendTag(list, 2, protowire.BytesType), item)
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_, _ = w.Write(envelope(apiVersion, c.kind+"List", list))
}

func (s *replay) watch(w http.ResponseWriter, r *http.Request, c collection) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	send := func(change watch.EventType, items ...[]byte) {
		for _, item := range items {
			event := marshal(&metav1.WatchEvent{Type: string(change), Object: runtime.RawExtension{Raw: envelope("v1", c.kind, item)}})
			_, _ = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...))
		}
		_ = http.NewResponseController(w).Flush()
	}
	query := r.URL.Query()
	version, _ := strconv.Atoi(query.Get("resourceVersion"))
	if query.Has("sendInitialEvents") {
		version = firstVersion
		send(watch.Added, c.items...)
		// Every kind has its metadata in field 1, so any will do for the bookmark.
		send(watch.Bookmark, marshal(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			ResourceVersion: strconv.Itoa(version), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"},
		}}))
	}
	send(watch.Modified)
	seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
	end, tick := time.After(time.Duration(seconds)*time.Second), time.Tick(5*time.Millisecond)
	if c.kind != "Pod" {
		tick = nil
	}
	for sent := version - firstVersion; ; {
		select {
		case <-r.Context().Done():
			return
		case <-end:
			// Like the real one, it ends a watch with a bookmark.
			bookmark := metav1.ObjectMeta{ResourceVersion: strconv.Itoa(firstVersion + sent)}
			send(watch.Bookmark, marshal(&metav1.PartialObjectMetadata{ObjectMeta: bookmark}))
			return
		case <-tick:
		}
		s.mu.Lock()
		unsent := s.changes[sent:]
		s.mu.Unlock()
		if len(unsent) > 0 {
			sent += len(unsent)
			send(watch.Modified, unsent...)
		}
	}
}
