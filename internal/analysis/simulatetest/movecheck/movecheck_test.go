package movecheck_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest/movecheck"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// scene moves web-0 from the node old in zone a to the node new in zone b, where web-1 runs.
type scene struct {
	to            *corev1.Node
	moved, stayed *corev1.Pod
	more          []kube.Object
	plan          movecheck.Plan
}

func TestEachRuleRefusesAMove(t *testing.T) {
	spec := func(fields string) func(*scene) { return func(s *scene) { st.Fill(&s.moved.Spec, fields) } }
	lose := func(s *scene) { s.plan.Lost, s.plan.Cordoned = s.plan.Cordoned, nil }
	for name, c := range map[string]struct {
		change func(*scene)
		fault  string
	}{
		"an exact fit": {func(*scene) {}, ""},
		"overhead":     {spec("overhead: {cpu: 1m}"), "too little cpu"},
		"init":         {spec("initContainers: [{name: i, resources: {requests: {cpu: 3}}}]"), "too little cpu"},
		"fill":         {func(s *scene) { s.plan.MaxRequested = 99 }, "over 99%"},
		"cordon":       {func(s *scene) { s.to.Spec.Unschedulable = true }, "cordoned"},
		"taint":        {func(s *scene) { st.Fill(&s.to.Spec, "taints: [{key: k, effect: NoExecute}]") }, "taint"},
		"selector":     {spec("nodeSelector: {disk: ssd}"), "disk=ssd"},
		"node affinity": {spec(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
			{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [old]}]}]}}}`), "node affinity"},
		"port": {func(s *scene) {
			s.moved.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80, HostIP: "127.0.0.1"}}
			s.stayed.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
		}, "host port 80"},
		"a cordoned node is a domain": {spec(st.Spread(st.Zone, "web", "")), "skew of 2"},
		"unless taints are honoured":  {spec(st.Spread(st.Zone, "web", "nodeTaintsPolicy: Honor")), ""},
		"minDomains":                  {spec(st.Spread(st.Zone, "web", "nodeTaintsPolicy: Honor, minDomains: 2")), "skew"},
		"affinity met":                {spec(st.Affinity("podAffinity", st.Host, "web")), ""},
		"affinity":                    {spec(st.Affinity("podAffinity", st.Host, "db")), "pod affinity"},
		"anti-affinity":               {spec(st.Affinity("podAntiAffinity", st.Zone, "web")), "anti-affinity"},
		"another's anti-affinity": {func(s *scene) {
			st.Fill(&s.stayed.Spec, st.Affinity("podAntiAffinity", st.Host, "web"))
		}, "anti-affinity"},
		"volume": {func(s *scene) { s.more = st.Volume(s.moved, st.Zone, "a", corev1.ReadWriteOnce) }, "out of reach"},
		"attach limit": {func(s *scene) {
			s.more = append(st.Volume(s.moved, st.Zone, "b", corev1.ReadWriteOnce), st.AttachLimit("new", 0))
		}, "too many volumes"},
		"a drained pod frees its claim": {func(s *scene) {
			s.more = st.Volume(s.moved, st.Zone, "b", corev1.ReadWriteOncePod)
		}, ""},
		"a lost pod does not": {func(s *scene) {
			s.more = st.Volume(s.moved, st.Zone, "b", corev1.ReadWriteOncePod)
			lose(s)
		}, "single-pod"},
		"nor its disk": {func(s *scene) {
			s.more = st.Volume(s.moved, st.Zone, "b", corev1.ReadWriteOnce)
			lose(s)
		}, "attached to old"},
		"a pod is forgotten":  {func(s *scene) { s.plan.Moves = nil }, "has no move"},
		"a pod moves twice":   {func(s *scene) { s.plan.Moves = append(s.plan.Moves, s.plan.Moves...) }, "twice"},
		"to a node that goes": {func(s *scene) { s.plan.Cordoned = []string{"old", "new"} }, "which goes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &scene{
				to:    st.Node("new", "p", "b", 4),
				moved: st.Pod("web", 0, "old", "cpu=2", ""), stayed: st.Pod("web", 1, "new", "cpu=2", ""),
				plan: movecheck.Plan{
					Cordoned: []string{"old"},
					Moves:    []movecheck.Move{{Namespace: "shop", Pod: "web-0", From: "old", To: "new"}},
				},
			}
			c.change(s)
			err := movecheck.Check(append(s.more, st.Node("old", "p", "a", 4), s.to, s.moved, s.stayed), s.plan)
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("got %v, want %q", err, c.fault)
			}
		})
	}
}
