package dump

import (
	"bufio"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Writer writes a snapshot: one JSON List with an object on each line. Until it is
// closed the JSON is incomplete, so an interrupted snapshot cannot pass for a whole one.
type Writer struct {
	out   *bufio.Writer
	items int
}

// NewWriter starts a snapshot.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10)}
	_, _ = w.out.WriteString(`{"apiVersion":"v1","kind":"List","items":[`)
	return w
}

// Put writes the fields that we read of an object.
func (w *Writer) Put(kind kube.Kind, object kube.Object) error {
	w.nextItem()
	return json.MarshalWrite(w.out, kind.Trim(object), json.Deterministic(true), json.OmitZeroStructFields(true))
}

// MarkSynced records, as an empty typed list, that every object of a kind was read.
func (w *Writer) MarkSynced(kind kube.Kind) {
	w.nextItem()
	fmt.Fprintf(w.out, `{"apiVersion":%q,"kind":"%sList","items":[]}`, kind.APIVersion, kind.Name)
}

func (w *Writer) nextItem() {
	w.items++
	if w.items > 1 {
		_ = w.out.WriteByte(',')
	}
	_ = w.out.WriteByte('\n')
}

// Close completes the snapshot, and reports any error in writing it.
func (w *Writer) Close() error {
	_, _ = w.out.WriteString("\n]}\n")
	return w.out.Flush()
}
