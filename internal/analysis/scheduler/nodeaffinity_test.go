package scheduler

import "testing"

func TestNodeNameAndNodeAffinity(t *testing.T) {
	terms := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"{nodeSelectorTerms: [" + terms + "]}}}"
	}
	const onSSD, onHDD = "{key: disk, operator: In, values: [ssd]}", "{key: disk, operator: In, values: [hdd]}"
	checkFilter(t, map[string]filterCase{
		"its name":           {spec: "nodeName: a", room: 4},
		"another name":       {spec: "nodeName: b", cause: NamesAnotherNode},
		"its label":          {spec: "nodeSelector: {disk: ssd}", room: 4},
		"another value":      {spec: "nodeSelector: {disk: hdd}", cause: LacksLabel},
		"either term":        {spec: terms("{matchExpressions: [" + onHDD + "]}, {matchExpressions: [" + onSSD + "]}"), room: 4},
		"both expressions":   {spec: terms("{matchExpressions: [" + onHDD + ", " + onSSD + "]}"), cause: NodeAffinityNotMet},
		"an empty term":      {spec: terms("{}"), cause: NodeAffinityNotMet},
		"Gt is strict":       {spec: terms("{matchExpressions: [{key: cores, operator: Gt, values: ['4']}]}"), cause: NodeAffinityNotMet},
		"NotIn and no label": {spec: terms("{matchExpressions: [{key: gpu, operator: NotIn, values: [x]}]}"), room: 4},
		"a field":            {spec: terms("{matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]}"), cause: NodeAffinityNotMet},
	})
}
