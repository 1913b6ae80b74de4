package app

import (
	"context"
	"io"
	"time"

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

// snapshotSink passes on the selected nodes, and one header, which records the selector.
type snapshotSink struct {
	*dump.Writer
	selector            labels.Selector
	hasHeader, hasNodes bool
}

// Close gives a plain dump a header only if there is a selector to record. It comes last, because until
// then another file might have brought one.
func (s *snapshotSink) Close() error {
	if !s.hasHeader && !s.selector.Empty() {
		header := kube.NewSnapshotHeader(time.Time{})
		header.FromDump = true
		if err := s.Put(kube.Snapshot, header); err != nil {
			return err
		}
	}
	return s.Writer.Close()
}

func (s *snapshotSink) Put(kind kube.Kind, object kube.Object) error {
	switch o := object.(type) {
	case *kube.SnapshotHeader:
		// The reader refuses a second header unless it equals the first.
		if s.hasHeader {
			return nil
		}
		selector, err := o.Narrow(s.selector)
		if err != nil {
			return err
		}
		s.hasHeader, s.selector, o.NodeSelector = true, selector, selector.String()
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
