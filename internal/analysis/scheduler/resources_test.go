package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestResources(t *testing.T) {
	asks := func(requests string) string {
		return "containers: [{name: main, resources: {requests: {" + requests + "}}}]"
	}
	nominee := func(priority string) []kube.Object {
		return all(with(fixture.Pod("x/1", "", "cpu=3500m", ""), "spec: {priority: "+priority+"}, status: {nominatedNodeName: a}"))
	}
	checkFilter(t, map[string]filterCase{
		"whole pods only":     {objects: all(fixture.Pod("x/1", "a", "cpu=1m", "")), room: 3},
		"the scarcer of two":  {spec: asks("cpu: 1, memory: 32Gi"), room: 2},
		"one millicore short": {spec: asks("cpu: 4001m"), cause: TooLittle},
		"none at all":         {spec: asks("nvidia.com/gpu: 1"), cause: HasNone},
		"over on another":     {objects: all(fixture.Pod("x/1", "a", "memory=65Gi", "")), room: 4},
		"no slot":             {objects: all(fixture.Node("a", "", "cpu=4 pods=1", ""), fixture.Pod("x/1", "a", "", "")), cause: SlotsTaken},
		"an equal nominee":    {objects: nominee("0"), cause: HeldForNominee},
		"a lower nominee":     {objects: nominee("-1"), room: 4},
	})
}
