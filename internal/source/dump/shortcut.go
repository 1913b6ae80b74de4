package dump

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

// Nearly all of a dump is a list's pods, and package wire reads those several times as fast as the decoder can. So
// after each item, the pods that follow are taken from the stream behind the decoder's back. Whatever wire declines
// stays for the decoder, which also words every error.

const windowBytes = 256 << 10

// window holds what has been read of a stream, but not yet taken. It hands the decoder nothing past a closing brace,
// so the decoder has not read ahead when an item ends.
type window struct {
	stream jsonStream
	buffer []byte
	// unread is the end of buffer, and standIn what the decoder gets before it.
	unread, standIn []byte
	// err ends the stream once unread has been taken.
	err error
}

func (w *window) Read(buffer []byte) (int, error) {
	if len(w.standIn) > 0 {
		n := copy(buffer, w.standIn)
		w.standIn = w.standIn[n:]
		return n, nil
	}
	if len(w.unread) == 0 && !w.fill() {
		return 0, w.err
	}
	text := w.unread[:min(len(w.unread), len(buffer))]
	if brace := bytes.IndexByte(text, '}'); brace >= 0 {
		text = text[:brace+1]
	}
	w.unread = w.unread[len(text):]
	return copy(buffer, text), nil
}

// fill reads more, and returns false if the stream has ended or the window is full.
func (w *window) fill() bool {
	if w.err != nil || len(w.unread) == len(w.buffer) {
		return false
	}
	kept := copy(w.buffer, w.unread)
	var n int
	for n == 0 && w.err == nil {
		n, w.err = w.stream.Read(w.buffer[kept:])
	}
	w.unread = w.buffer[:kept+n]
	return n > 0
}

func (w *window) place(unread []byte) string {
	return w.stream.place(append(bytes.Clone(unread), w.unread...))
}

// standIn takes a pod's place, so that the decoder's errors count the items rightly.
var standIn = []byte(`,""`)

// takePods reads the pods that follow an item of this list.
func (d *document) takePods(decoder *jsontext.Decoder) error {
	f := d.file
	kind, wanted := f.kindOf(header{kube.Pod.APIVersion, kube.Pod.Name})
	if f.FactsOf == nil || !wanted || len(decoder.UnreadBuffer()) > 0 {
		return nil
	}
	isPodList := d.kind == "PodList" && d.inGroupOf(kind)
	for {
		pod, rest, ok := f.nextPod()
		if !ok || !pod.HasKind && !isPodList {
			return nil
		}
		f.window.unread, f.window.standIn = rest, standIn
		f.limiter.reset()
		if _, err := decoder.ReadToken(); err != nil {
			return err
		}
		d.items++
		f.objects++
		// The sink may give the pod a namespace.
		namespace := pod.Namespace
		err := f.identities.check(pod.ReducedPod)
		if err == nil {
			err = f.Sink.Put(kind, pod.ReducedPod)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", kind.Name, qualifiedName(namespace, pod.Name), err)
		}
	}
}

// nextPod reads a comma and a pod, and leaves the window as it is. rest is what follows them there.
func (f *file) nextPod() (pod wire.JSONPod, rest []byte, ok bool) {
	for {
		text := bytes.TrimLeft(f.window.unread, " \n")
		outcome := wire.CutShort
		if len(text) > 0 && text[0] != ',' {
			return pod, nil, false
		}
		if len(text) > 0 {
			pod, outcome = f.wire.PodJSON(text[1:], f.decodeShape)
		}
		if outcome == wire.Read {
			return pod, text[1+pod.Length:], true
		}
		if outcome == wire.Declined || !f.window.fill() {
			return pod, nil, false
		}
	}
}

// decodeShape refuses all that readDocument would.
func (f *file) decodeShape(shape []byte) (*corev1.Pod, error) {
	if !jsontext.Value(shape).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil, jsontext.ErrDuplicateName
	}
	if err := refuseSnakeCase(shape); err != nil {
		return nil, err
	}
	pod, err := f.decoder.decode(kube.Pod, shape)
	if err != nil {
		return nil, err
	}
	return pod.(*corev1.Pod), nil
}
