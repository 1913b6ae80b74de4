package scheduler

import "testing"

func TestTopologySpread(t *testing.T) {
	spread := func(key string, maxSkew int, more string) string {
		return "topologySpreadConstraints: [" + spreadBy(key, maxSkew, more) + "]"
	}
	here := podWith("shop/1", "a", "app=web", "")
	ahead := all(nodeWith("b", "zone=w", 4), here)
	checkFilter(t, map[string]filterCase{
		"one domain":                {spec: spread("zone", 1, ""), objects: all(here), room: 4},
		"ahead of another":          {spec: spread("zone", 1, ""), objects: ahead, cause: SkewTooLarge},
		"within the skew":           {spec: spread("zone", 2, ""), objects: ahead, room: 4},
		"too few domains":           {spec: spread("zone", 1, "minDomains: 2"), objects: all(here), cause: TooFewDomains},
		"only a wish":               {spec: "topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]", room: 4},
		"a key that the node lacks": {spec: spread("rack", 1, ""), cause: LacksSpreadKey},
	})
}
