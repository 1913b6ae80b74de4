package apiserver

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// recording is a watch's response, as Kubernetes' own encoders write it. Each event has the next resource version.
type recording struct {
	bytes.Buffer
	t      testing.TB
	events int
}

func (r *recording) add(change watch.EventType, kind kube.Kind, object runtime.Object) {
	r.events++
	if o, ok := object.(kube.Object); ok {
		kind.Stamp(o)
		o.SetResourceVersion(fmt.Sprint(r.events))
	}
	frames := streaming.NewEncoder(protobuf.LengthDelimitedFramer.NewFrameWriter(r), protobuf.NewRawSerializer(nil, nil))
	encoder := restwatch.NewEncoder(frames, protobuf.NewSerializer(nil, nil))
	if err := encoder.Encode(&watch.Event{Type: change, Object: object}); err != nil {
		r.t.Fatal(err)
	}
}

func streamOf(t testing.TB, kind kube.Kind, response []byte) *eventStream {
	client, err := NewClient(&rest.Config{Host: "http://localhost"})
	if err != nil {
		t.Fatal(err)
	}
	ofKind, err := client.resourceClient(kind, ReadOptions{FactsOf: kube.FactsOf})
	if err != nil {
		t.Fatal(err)
	}
	ofKind.objects.forgetNodes()
	return &eventStream{resourceClient: ofKind, stream: bufio.NewReader(bytes.NewReader(response))}
}

// drain describes each event up to the first error.
func drain(s *eventStream) (events []string, err error) {
	for {
		e, err := s.next()
		if err != nil {
			return events, err
		}
		events = append(events, fmt.Sprintf("%s %s %T", e.resourceVersion, e.change, e.object))
	}
}

func podEvents(t testing.TB) []byte {
	r := &recording{t: t}
	large := fixture.Pod("a/b", "n", "cpu=1", "")
	large.Spec.Containers[0].Image = strings.Repeat("x", 5000) // more than the buffer holds
	r.add(watch.Added, kube.Pod, fixture.Pod("a/b", "", "cpu=1", ""))
	r.add(watch.Modified, kube.Pod, large)
	r.add(watch.Bookmark, kube.Pod, &corev1.Pod{})
	r.add(watch.Deleted, kube.Pod, fixture.Pod("a/b", "n", "cpu=1", ""))
	r.add(watch.Error, kube.Pod, &metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Reason: metav1.StatusReasonExpired,
	})
	return r.Bytes()
}

func TestAProtobufWatchYieldsOnlyWholeEvents(t *testing.T) {
	want := []string{"1 ADDED *v1.Pod", "2 MODIFIED *kube.ReducedPod", "3 BOOKMARK *v1.Pod", "4 DELETED *kube.ReducedPod"}
	whole := podEvents(t)
	s := streamOf(t, kube.Pod, whole)
	if got, err := drain(s); !slices.Equal(got, want) || !apierrors.IsResourceExpired(err) {
		t.Errorf("got %q and %v", got, err)
	}
	for length := range len(whole) {
		s.stream.Reset(bytes.NewReader(whole[:length]))
		if got, err := drain(s); !slices.Equal(got, want[:len(got)]) || !errors.Is(err, io.EOF) {
			t.Fatalf("of %d bytes, got %q and %v", length, got, err)
		}
	}
}

func TestABrokenEventIsAnErrorAndNotTheEndOfTheWatch(t *testing.T) {
	ofNodes := &recording{t: t}
	ofNodes.add(watch.Added, kube.Node, fixture.Node("n", "", "cpu=1", ""))
	for _, response := range []string{
		ofNodes.String(), "\x00\x00\x00\x02\x0a\x7f", "\x01\x10\x00\x00", "<html>", `{"type":"ADDED","object":{}}`,
		`{"type":"RENAMED","object":{"apiVersion":"v1","kind":"Pod"}}`,
	} {
		if got, err := drain(streamOf(t, kube.Pod, []byte(response))); len(got) > 0 || errors.Is(err, io.EOF) {
			t.Errorf("%.40q: got %q and %v", response, got, err)
		}
	}
}

func TestOnlyAHeartbeatIsPassedOver(t *testing.T) {
	r, node := &recording{t: t}, fixture.Node("n", "", "cpu=1", "")
	r.add(watch.Added, kube.Node, node)
	node.Status.Conditions[0].LastHeartbeatTime = metav1.Now()
	r.add(watch.Modified, kube.Node, node)
	node.Spec.Unschedulable = true
	r.add(watch.Modified, kube.Node, node)
	node.Spec.Unschedulable = false
	r.add(watch.Modified, kube.Node, node)
	r.add(watch.Deleted, kube.Node, node)
	r.add(watch.Modified, kube.Node, node)
	r.add(watch.Modified, kube.Node, fixture.Node("m", "", "cpu=1", ""))
	want := []string{
		"1 ADDED *v1.Node", "2 MODIFIED <nil>", "3 MODIFIED *v1.Node", "4 MODIFIED *v1.Node", "5 DELETED *v1.Node",
		"6 MODIFIED *v1.Node", "7 MODIFIED *v1.Node",
	}
	if got, _ := drain(streamOf(t, kube.Node, r.Bytes())); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(podEvents(f))
	s := streamOf(f, kube.Pod, nil)
	f.Fuzz(func(t *testing.T, response []byte) {
		s.stream.Reset(bytes.NewReader(response))
		s.json = nil
		for e, err := s.next(); err == nil; e, err = s.next() {
			switch e.object.(type) {
			case *corev1.Pod, *kube.ReducedPod:
			default:
				t.Fatalf("a %T passed for a pod", e.object)
			}
		}
	})
}
