package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestPodAntiAffinity(t *testing.T) {
	avoids := func(key, app, more string) string {
		return "affinity: {" + termOn("podAntiAffinity", key, app, more) + "}"
	}
	onB := func(id, labels, spec string) []kube.Object {
		return all(nodeWith("b", "zone=x", 4), podWith(id, "b", labels, spec))
	}
	checkFilter(t, map[string]filterCase{
		"its own replicas":          {spec: avoids(hostname, "web", ""), room: 1},
		"a key that the node lacks": {spec: avoids("rack", "web", ""), room: 4},
		"on the node":               {spec: avoids(hostname, "db", ""), objects: all(podWith("shop/1", "a", "app=db", "")), cause: RepelledOnNode},
		"on another node":           {spec: avoids(hostname, "db", ""), objects: onB("shop/1", "app=db", ""), room: 4},
		"in the zone":               {spec: avoids("zone", "db", ""), objects: onB("shop/1", "app=db", ""), cause: RepelledInDomain},
		"another namespace":         {spec: avoids("zone", "db", ""), objects: onB("lab/1", "app=db", ""), room: 4},
		"every namespace":           {spec: avoids("zone", "db", "namespaceSelector: {}"), objects: onB("lab/1", "app=db", ""), cause: RepelledInDomain},
		"another pod's term":        {objects: onB("shop/1", "", avoids("zone", "web", "")), cause: RepelledInDomain},
	})
}
