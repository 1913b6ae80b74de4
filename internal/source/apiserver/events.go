package apiserver

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

// event is one change. Its object is valid until the next, and is nil if nothing that we read has changed.
type event struct {
	change          watch.EventType
	object          kube.Object
	resourceVersion string
}

// eventStream reads the response to a watch. client-go's own would build every object in full.
type eventStream struct {
	*resourceClient
	body   io.ReadCloser
	stream *bufio.Reader
	// json is nil until the response has shown itself to be JSON.
	json *json.Decoder
}

// next returns io.EOF once the watch has ended, or its connection has.
func (s *eventStream) next() (event, error) {
	e, err := s.read()
	if err != nil && isDropped(err) {
		return event{}, io.EOF
	}
	return e, err
}

func isDropped(err error) bool {
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	_, isBroken := errors.AsType[brokenEventError](err)
	return !isStatus && !isBroken && (utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err))
}

// brokenEventError is the error of an event that arrived whole.
type brokenEventError struct{ cause error }

func (e brokenEventError) Error() string { return "cannot decode an event: " + e.cause.Error() }

func (s *eventStream) read() (event, error) {
	if s.json == nil {
		head, err := s.stream.Peek(1)
		if err != nil {
			return event{}, err
		}
		// A protobuf event begins with its length, in four bytes.
		if head[0] <= maxItemBytes>>24 {
			return s.readProtobuf()
		}
		s.json = json.NewDecoder(s.stream)
	}
	var raw metav1.WatchEvent
	if err := s.json.Decode(&raw); err != nil {
		return event{}, err
	}
	return s.decodeInFull(raw)
}

func (s *eventStream) readProtobuf() (event, error) {
	length, err := take(s.stream, 4)
	if err != nil {
		return event{}, err
	}
	frame, err := take(s.stream, int64(binary.BigEndian.Uint32(length)))
	if err != nil {
		return event{}, err
	}
	change, data, isPlain := wire.Event(frame, s.kind)
	if !isPlain {
		var raw metav1.WatchEvent
		if err := raw.Unmarshal(frame); err != nil {
			return event{}, brokenEventError{err}
		}
		return s.decodeInFull(raw)
	}
	if change == watch.Modified {
		if version, ok := s.objects.isHeartbeat(data); ok {
			return event{change: change, resourceVersion: version}, nil
		}
	}
	object, err := s.objects.decode(data)
	if err != nil {
		return event{}, brokenEventError{err}
	}
	if change == watch.Deleted {
		s.objects.forgetNode(object.GetName())
	}
	return event{change: change, object: object, resourceVersion: object.GetResourceVersion()}, nil
}

// decodeInFull reads JSON, bookmarks and errors.
func (s *eventStream) decodeInFull(raw metav1.WatchEvent) (event, error) {
	decoded, err := runtime.Decode(s.deserializer, raw.Object.Raw)
	if err != nil {
		return event{}, brokenEventError{err}
	}
	change := watch.EventType(raw.Type)
	switch change {
	case watch.Error:
		return event{}, apierrors.FromObject(decoded)
	case watch.Added, watch.Modified, watch.Deleted:
		s.objects.forgetNodes()
	case watch.Bookmark:
	default:
		return event{}, brokenEventError{fmt.Errorf("its type is %.80q", change)}
	}
	object, ok := decoded.(kube.Object)
	if !ok {
		return event{}, fmt.Errorf("the server sent an event of a %T", decoded)
	}
	s.kind.Stamp(object)
	return event{change: change, object: object, resourceVersion: object.GetResourceVersion()}, nil
}
