// Package apiservertest is an in-process API server for unit tests. It lists and watches, in JSON.
package apiservertest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// pageLimit makes even a small list take several pages.
const pageLimit = 3

// Server holds objects and their history. Its zero value is an empty cluster.
type Server struct {
	mu     sync.Mutex
	events []event
	// changed is closed at the next event.
	changed chan struct{}
	fault   Fault
}

// event has the resource version of its index, plus one.
type event struct {
	Type   watch.EventType `json:"type"`
	Object kube.Object     `json:"object"`
	path   string
}

// Fault answers a request in the server's place, or declines by returning false.
type Fault func(http.ResponseWriter, *http.Request) bool

// SetFault gives later requests to a fault; nil is none.
func (s *Server) SetFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Put adds or replaces objects of the kinds in the table.
func (s *Server) Put(objects ...kube.Object) {
	for _, object := range objects {
		s.record(watch.Modified, kindOf(object), object)
	}
}

// PutCustom adds or replaces an object of any kind.
func (s *Server) PutCustom(kind kube.Kind, object kube.Object) {
	s.record(watch.Modified, kind, object)
}

// Delete removes an object.
func (s *Server) Delete(object kube.Object) { s.record(watch.Deleted, kindOf(object), object) }

func kindOf(object kube.Object) kube.Kind {
	kinds := kube.Kinds(kube.ForEverything)
	return kinds[slices.IndexFunc(kinds, func(kind kube.Kind) bool { return kind.Holds(object) })]
}

func (s *Server) record(change watch.EventType, kind kube.Kind, object kube.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	object = object.(runtime.Object).DeepCopyObject().(kube.Object)
	kind.Stamp(object)
	object.SetResourceVersion(strconv.Itoa(len(s.events) + 1))
	s.events = append(s.events, event{Type: change, Object: object, path: kind.Path()})
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// history is the events so far, and a channel that is closed at the next.
func (s *Server) history() ([]event, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return slices.Clip(s.events), s.changed
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	fault := s.fault
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case fault != nil && fault(w, r):
	case r.URL.Query().Has("watch"):
		s.watch(w, r)
	default:
		s.list(w, r)
	}
}

// selected is the objects that a request asks for, after these events and in order of name.
func selected(events []event, r *http.Request) []kube.Object {
	selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
	latest := map[string]kube.Object{}
	for _, e := range events {
		if e.path != r.URL.Path {
			continue
		}
		key := e.Object.GetNamespace() + "/" + e.Object.GetName()
		latest[key] = e.Object
		if e.Type == watch.Deleted || !selector.Matches(labels.Set(e.Object.GetLabels())) {
			delete(latest, key)
		}
	}
	return slices.SortedFunc(maps.Values(latest), kube.CompareNames)
}

// kindAt names the kind that a path serves. For one outside the table, it goes by the events.
func kindAt(path string, events []event) metav1.TypeMeta {
	for _, kind := range kube.Kinds(kube.ForEverything) {
		if kind.Path() == path {
			return metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: kind.Name}
		}
	}
	var name metav1.TypeMeta
	for _, e := range events {
		if e.path == path {
			name.SetGroupVersionKind(e.Object.GetObjectKind().GroupVersionKind())
		}
	}
	return name
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	events, _ := s.history()
	version, from := len(events), 0
	_, _ = fmt.Sscanf(r.URL.Query().Get("continue"), "%d-%d", &version, &from)
	list := struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []kube.Object   `json:"items"`
	}{TypeMeta: kindAt(r.URL.Path, events), Items: selected(events[:version], r)[from:]}
	list.Kind += "List"
	list.Metadata.ResourceVersion = strconv.Itoa(version)
	if len(list.Items) > pageLimit {
		list.Items, list.Metadata.Continue = list.Items[:pageLimit], fmt.Sprintf("%d-%d", version, from+pageLimit)
	}
	_ = json.NewEncoder(w).Encode(list)
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request) {
	query, out := r.URL.Query(), json.NewEncoder(w)
	sent, _ := strconv.Atoi(query.Get("resourceVersion"))
	if query.Has("sendInitialEvents") {
		events, _ := s.history()
		sent = len(events)
		for _, object := range selected(events, r) {
			_ = out.Encode(event{Type: watch.Added, Object: object})
		}
		_ = out.Encode(bookmark(r, events, map[string]string{metav1.InitialEventsAnnotationKey: "true"}))
	}
	var timeout <-chan time.Time
	if seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")); seconds > 0 {
		timeout = time.After(time.Duration(seconds) * time.Second)
	}
	for {
		events, changed := s.history()
		for ; sent < len(events); sent++ {
			if events[sent].path == r.URL.Path {
				_ = out.Encode(events[sent])
			}
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-timeout:
			_ = out.Encode(bookmark(r, events, nil))
			return
		case <-r.Context().Done():
			return
		}
	}
}

func bookmark(r *http.Request, events []event, annotations map[string]string) event {
	return event{Type: watch.Bookmark, Object: &metav1.PartialObjectMetadata{
		TypeMeta:   kindAt(r.URL.Path, events),
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(len(events)), Annotations: annotations},
	}}
}
