package app

import (
	"context"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/dump"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// WriteSnapshot writes every kind that any command reads, so that the snapshot answers as its cluster would.
func WriteSnapshot(ctx context.Context, in Input, options Options, out io.Writer) error {
	options = options.withDefaults()
	options.Purposes = kube.ForEverything
	sink := &snapshotSink{Writer: dump.NewWriter(out), selector: options.NodeSelector}
	kinds := state.New(options.stateOptions(), options.Config.Config).Kinds()
	if err := in.read(ctx, kinds, options, sink); err != nil {
		return err
	}
	if !sink.hasNodes {
		return in.named(state.ErrNoNodes)
	}
	return sink.Close()
}

// snapshotSink passes on the selected nodes, and one header. A plain dump has no header and gets
// none, because a header would say that the kinds which the dump lacks could not be read.
type snapshotSink struct {
	*dump.Writer
	selector labels.Selector
	header   *kube.SnapshotHeader
	hasNodes bool
}

func (s *snapshotSink) Put(kind kube.Kind, object kube.Object) error {
	switch o := object.(type) {
	case *kube.SnapshotHeader:
		// Of several files' headers, a later one is kept only if it says more than the last.
		if s.header != nil && (s.header.Example || !o.Example) && len(o.Lacks()) <= len(s.header.Lacks()) &&
			!s.header.CreationTimestamp.Before(&o.CreationTimestamp) {
			return nil
		}
		s.header = o
	case *corev1.Node:
		s.hasNodes = true
		if !s.selector.Matches(labels.Set(o.Labels)) {
			return nil
		}
	}
	return s.Writer.Put(kind, object)
}

func (s *snapshotSink) MarkSynced(kind kube.Kind) {
	s.hasNodes = s.hasNodes || kind.Is(kube.Node)
	s.Writer.MarkSynced(kind)
}
