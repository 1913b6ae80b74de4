package eviction_test

import (
	"testing"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
)

func TestAReplacementThatMayReturn(t *testing.T) {
	const cordon, returns = "{key: node.kubernetes.io/unschedulable, operator: Exists}", "cannot_tell tolerates_cordon web-0"
	tainted := st.Fill(st.Node("a", "p", "x", 8), "spec: {taints: [{key: retiring, effect: NoSchedule}]}")
	checkEvictions(t, map[string]evictionCase{
		"it tolerates everything":        {objects{web(0, "tolerations: [{operator: Exists}]")}, returns},
		"or every NoSchedule":            {objects{web(0, "tolerations: [{operator: Exists, effect: NoSchedule}]")}, returns},
		"or the cordon":                  {objects{web(0, "tolerations: ["+cordon+"]")}, returns},
		"only NoExecute":                 {objects{web(0, "tolerations: [{operator: Exists, effect: NoExecute}]")}, ""},
		"another taint keeps it off":     {objects{tainted, web(0, "tolerations: ["+cordon+"]")}, ""},
		"a DaemonSet's pod never leaves": {objects{ownedBy("DaemonSet", web(0, "tolerations: [{operator: Exists}]"))}, ""},
	})
}
