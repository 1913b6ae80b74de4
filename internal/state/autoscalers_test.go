package state_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func TestAnAutoscalerIsDownOnlyWhereThereIsASignOfIt(t *testing.T) {
	node := func(labels string) kube.Object { return fixture.Node("n", labels, "cpu=4", "") }
	for want, objects := range map[string][]kube.Object{
		"":                   {node("hcloud/node-group=p")},
		"karpenter":          {node("karpenter.sh/nodepool=p")},
		"cluster_autoscaler": {node("hcloud/node-group=p"), fixture.AutoscalerStatus(fixture.NodeGroup{Name: "p", Nodes: 1, Max: 2})},
	} {
		s := statetest.Watched(config.Config{}, -1)
		statetest.Put(t, s, objects...)
		if isRead := s.View().Books.Pools[0].Scaling != nil; isRead != (len(objects) > 1) {
			t.Errorf("%s: limits read: %t", want, isRead)
		}
		s.MarkFailed(kube.Karpenter, errors.New("forbidden"))
		s.MarkFailed(kube.ClusterAutoscaler, errors.New("forbidden"))
		view := s.View()
		var down []string
		for _, source := range view.Sources {
			if source.Err != nil {
				down = append(down, source.Name)
			}
		}
		if got := strings.Join(down, " "); got != want || view.Books.Pools[0].Scaling != nil {
			t.Errorf("down: got %q, want %q; stale limits: %v", got, want, view.Books.Pools[0].Scaling)
		}
	}
}
