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
		out := &snapshotSink{Writer: dump.NewWriter(env.stdout), nodes: s.selector}
		if err := out.Header(); err != nil {
			return err
		}
		if err := s.read(ctx, withPolicies(load.Kinds()), out); err != nil {
			return err
		}
		return out.Close()
	}}
}

// withPolicies adds the kinds that fit reads, for a snapshot must answer as its cluster would.
func withPolicies(kinds []object.Kind) []object.Kind {
	for _, kind := range object.Policies() {
		if !slices.ContainsFunc(kinds, kind.Is) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

type snapshotSink struct {
	*dump.Writer
	nodes labels.Selector
}

func (s *snapshotSink) Add(o object.Object) error {
	if node, ok := o.(*corev1.Node); ok && !s.nodes.Matches(labels.Set(node.Labels)) {
		return nil
	}
	return s.Write(o)
}
