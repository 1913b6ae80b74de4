package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestTaintsAndCordons(t *testing.T) {
	node := func(spec string) []kube.Object { return all(with(nodeWith("a", "", 4), "spec: {"+spec+"}")) }
	taint := func(effect string) []kube.Object { return node("taints: [{key: k, value: v, effect: " + effect + "}]") }
	checkFilter(t, map[string]filterCase{
		"NoSchedule":                   {objects: taint("NoSchedule"), cause: TaintNotTolerated},
		"NoExecute":                    {objects: taint("NoExecute"), cause: TaintNotTolerated},
		"PreferNoSchedule":             {objects: taint("PreferNoSchedule"), room: 4},
		"the same value":               {spec: "tolerations: [{key: k, value: v}]", objects: taint("NoSchedule"), room: 4},
		"another value":                {spec: "tolerations: [{key: k, value: w}]", objects: taint("NoSchedule"), cause: TaintNotTolerated},
		"another effect":               {spec: "tolerations: [{operator: Exists, effect: NoExecute}]", objects: taint("NoSchedule"), cause: TaintNotTolerated},
		"a cordon":                     {objects: node("unschedulable: true"), cause: NodeIsCordoned},
		"everything":                   {spec: "tolerations: [{operator: Exists}]", objects: node("unschedulable: true"), room: 4},
		"a kubelet ignores NoSchedule": {spec: "nodeName: a", objects: taint("NoSchedule"), room: 4},
		"but not NoExecute":            {spec: "nodeName: a", objects: taint("NoExecute"), cause: TaintNotTolerated},
	})
}
