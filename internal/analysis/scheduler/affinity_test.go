package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestPodAffinity(t *testing.T) {
	wants := func(key, app string) string { return "affinity: {" + termOn("podAffinity", key, app, "") + "}" }
	in := func(zone, labels string) []kube.Object {
		return all(nodeWith("b", "zone="+zone, 4), podWith("shop/1", "b", labels, ""))
	}
	checkFilter(t, map[string]filterCase{
		"in the zone":               {spec: wants("zone", "db"), objects: in("x", "app=db"), room: 4},
		"in another":                {spec: wants("zone", "db"), objects: in("w", "app=db"), cause: NoPodInDomain},
		"nowhere":                   {spec: wants("zone", "db"), cause: NoPodInDomain},
		"the first of its kind":     {spec: wants("zone", "web"), room: 4},
		"not the first":             {spec: wants("zone", "web"), objects: in("w", "app=web"), cause: NoPodInDomain},
		"a key that the node lacks": {spec: wants("rack", "web"), cause: LacksAffinityKey},
	})
}
