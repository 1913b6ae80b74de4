package main

import (
	"context"
	"slices"

	"github.com/alecthomas/kingpin/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/dump"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

func newSnapshotCommand(app *kingpin.Application, sources *sourceFlags) command {
	clause := app.Command("snapshot", "Write the cluster to stdout as a file for --from-file, with only the fields that we read.")
	return command{clause: clause, run: func(ctx context.Context, env environment) error {
		s, err := sources.open(env)
		if err != nil {
			return err
		}
		out := &snapshotSink{Writer: dump.NewWriter(env.stdout), source: s}
		// A header vouches that a kind which is not listed could not be read. Of a dump that is not known, so it gets none.
		if s.isLive() {
			if err := out.Header(); err != nil {
				return err
			}
		}
		if err := s.read(ctx, s.snapshotKinds(), out); err != nil {
			return err
		}
		if !out.hasNodes {
			return s.ofFiles(load.ErrNoNodes)
		}
		return out.Close()
	}}
}

// snapshotKinds is what any command reads, for a snapshot must answer as its cluster would.
func (s *source) snapshotKinds() []object.Kind {
	kinds := s.kinds()
	for _, kind := range fitKinds() {
		if !slices.ContainsFunc(kinds, kind.Is) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

type snapshotSink struct {
	*dump.Writer
	source   *source
	header   *object.SnapshotHeader
	hasNodes bool
}

func (s *snapshotSink) Add(given object.Object) error {
	switch o := given.(type) {
	case *object.SnapshotHeader:
		// Of several files' headers, a later one counts only if it is the first to mark an example.
		if s.header != nil && (s.header.Example || !o.Example) {
			return nil
		}
		s.header = o
	case *corev1.Node:
		if s.hasNodes = true; !s.source.selector.Matches(labels.Set(o.Labels)) {
			return nil
		}
	}
	return s.Write(s.source.trim(given))
}

func (s *snapshotSink) Listed(kind object.Kind) {
	s.hasNodes = s.hasNodes || kind.Is(object.Node)
	s.Writer.Listed(kind)
}
