package fit_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func TestOneWorkload(t *testing.T) {
	const host, gpu = corev1.LabelHostname, "nvidia.com/gpu"
	a, b := node("a", "disk=ssd", ""), node("b", "", "")
	tainted := func(effect string) *corev1.Node {
		return with(node("a", "", ""), "spec: {taints: [{key: team, value: x, effect: "+effect+"}]}")
	}
	cordoned := with(
		node("a", "", ""),
		"spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}",
	)
	holder := pod("db/holder", "a", "", listens("hostPort: 80, hostIP: 127.0.0.1"))
	shunning := func(id, node string) *corev1.Pod { return pod(id, node, "", avoids(host, "web", "")) }
	nominee := nominated("a", shunning("shop/1", ""))
	for name, c := range map[string]struct {
		cluster              objects
		requests, spec, want string
	}{
		"crumbs do not add up": {objects{a, b, pod("x/1", "a", "cpu=2500m", ""), pod("x/2", "b", "cpu=2500m", "")}, "cpu=2", "",
			"0 by cpu; a=0 cpu: 1500m free, needs 2; b=0 cpu: 1500m free, needs 2"},
		"an exact fit":   {objects{a}, "cpu=1 memory=4Gi", "", "2 by memory; a=2"},
		"one byte short": {objects{a, pod("x/1", "a", "memory=1", "")}, "memory=8Gi", "", "0 by memory; a=0 memory: 8589934591 free, needs 8Gi"},
		"slots":          {objects{node("a", "", "pods=1"), b, pod("x/1", "a", "", "")}, "", "", "10 by pods; a=0 all 1 pod slots are taken; b=10"},
		"a node over on memory takes a pod that asks for none": {objects{a, pod("x/1", "a", "memory=9Gi", "")}, "cpu=1 memory=0", "", "4 by cpu; a=4"},
		"a finished pod holds nothing":                         {objects{a, with(pod("shop/1", "a", "cpu=4", avoids(host, "web", "")), "status: {phase: Failed}")}, "cpu=1", "", "4 by cpu; a=4"},
		"the scarcer of two is blamed":                         {objects{a}, "cpu=5 memory=32Gi", "", "0 by memory; a=0 cpu: 4 free, needs 5 & memory: 8Gi free, needs 32Gi"},
		"nodes without GPUs do not outvote the one with": {objects{a, b, node("g", "", gpu+"=4")}, "cpu=2 " + gpu + "=1", "",
			"2 by cpu; a=0 has no " + gpu + "; b=0 has no " + gpu + "; g=2"},
		"no node has a GPU": {objects{a}, "cpu=9 " + gpu + "=1", "", "0 by " + gpu + "; a=0 cpu: 4 free, needs 9 & has no " + gpu},
		"no nodes":          {nil, "cpu=1", "", "0 by no_nodes"},

		"an equal nominee holds its room": {objects{a, nominated("a", pod("x/1", "", "cpu=3", ""))}, "cpu=2", "",
			"0 by cpu; a=0 cpu: 1 free, needs 2 (some is held for a nominated pod)"},
		"a lower nominee does not": {objects{a, nominated("a", pod("x/1", "", "cpu=3", "priority: -1")), with(&schedulingv1.PriorityClass{}, "metadata: {name: low}, value: -1")}, "cpu=2", "", "2 by cpu; a=2"},

		"a cordon":           {objects{cordoned}, "cpu=1", "", "0 by cordoned; a=0 cordoned"},
		"a tolerated cordon": {objects{cordoned}, "cpu=1", "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]", "4 by cpu; a=4"},
		"NoExecute":          {objects{tainted("NoExecute")}, "cpu=1", "tolerations: [{key: team, value: z}]", "0 by taint; a=0 taint team=x:NoExecute"},
		"PreferNoSchedule":   {objects{tainted("PreferNoSchedule")}, "cpu=1", "", "4 by cpu; a=4"},
		"a tolerated taint":  {objects{tainted("NoSchedule")}, "cpu=1", "tolerations: [{key: team, value: x}]", "4 by cpu; a=4"},
		"a selector":         {objects{a, b}, "cpu=1", "nodeSelector: {disk: ssd}", "4 by cpu; a=4; b=0 lacks the label disk=ssd"},
		"node affinity": {objects{a}, "", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: DoesNotExist}]}]}}}",
			"0 by node_affinity; a=0 does not match the node affinity"},
		"nodeName passes NoSchedule": {objects{tainted("NoSchedule"), b}, "cpu=1", "nodeName: a", "4 by cpu; a=4; b=0 the pod names the node a"},

		"a port on every address":   {objects{a, b, holder}, "", listens("hostPort: 80"), "1 by host_port; a=0 host port 80/TCP is taken by db/holder; b=1"},
		"a port on another address": {objects{a, holder}, "", listens("hostPort: 80, hostIP: 127.0.0.2"), "1 by host_port; a=1"},
		"another protocol":          {objects{a, holder}, "", listens("hostPort: 80, protocol: UDP"), "1 by host_port; a=1"},
		"a container's own port":    {objects{a, holder}, "", listens("containerPort: 80"), "9 by pods; a=9"},
		"the host's network":        {objects{a, holder}, "", "hostNetwork: true, " + listens("containerPort: 80"), "0 by host_port; a=0 host port 80/TCP is taken by db/holder"},

		"its own replicas":         {objects{a, b, pod("shop/1", "a", "", "")}, "", avoids(host, "web", ""), "1 by pod_anti_affinity; a=0 anti-affinity with shop/1; b=1"},
		"another pod's term":       {objects{a, pod("db/1", "a", "", avoids(host, "web", "namespaces: [shop]"))}, "", "", "0 by pod_anti_affinity; a=0 anti-affinity with db/1"},
		"a term's own namespace":   {objects{a, pod("db/1", "a", "", avoids(host, "web", ""))}, "", "", "9 by pods; a=9"},
		"a running pod's bad term": {objects{a, pod("shop/1", "a", "", avoids(host, "not a label", ""))}, "", "", "9 by pods; a=9"},
		"a node with no hostname":  {objects{fixture.Node("a", "", "pods=3", "")}, "", avoids(host, "web", ""), "3 by pods; a=3"},
		"two nodes, one hostname":  {objects{a, node("b", host+"=a", "")}, "", avoids(host, "web", ""), "1 by pod_anti_affinity; a=1; b=0 anti-affinity with shop/web"},

		"a nominee's term alone":                  {objects{a, nominee}, "", "", "9 by pods; a=9"},
		"a nominee's term, and one of its own":    {objects{a, nominee}, "", avoids(host, "db", ""), "0 by pod_anti_affinity; a=0 anti-affinity with shop/1"},
		"a nominee's term, and another nominee's": {objects{a, b, nominee, nominated("b", shunning("shop/2", ""))}, "", "", "18 by pods; a=9; b=9"},
		"a nominee's term, and a bound pod's": {objects{a, b, nominee, shunning("shop/2", "b")}, "", "",
			"0 by pod_anti_affinity; a=0 anti-affinity with shop/1; b=0 anti-affinity with shop/2"},
		"a nominee's term, and one on a node that was not read": {objects{a, nominee, shunning("shop/2", "b")}, "", "",
			"0 by pod_anti_affinity; a=0 anti-affinity with shop/1"},
		"a nominee's term, and one whose node lacks its key": {objects{a, fixture.Node("b", "", "pods=3", ""), nominee, shunning("shop/2", "b")}, "", "",
			"11 by pods; a=9; b=2"},

		"a tight quota": {objects{a, quota("cpu=3", "cpu=500m")}, "cpu=1", "", "2 by quota; a=4"},
		"a loose quota": {objects{a, quota("cpu=30", "cpu=0")}, "cpu=1", "", "4 by cpu; a=4"},
		"a refusal": {objects{a, with(&corev1.LimitRange{}, "metadata: {namespace: shop, name: l}, spec: {limits: [{type: Container, min: {cpu: 2}}]}")}, "cpu=1", "",
			"0 by limit_range; a=4"},
	} {
		t.Run(name, func(t *testing.T) {
			answer := place(t, c.cluster, workload("web", c.requests, c.spec, 1))
			if got := gist(answer); got != c.want || answer.UpperBound {
				t.Errorf("got  %s (unmodelled: %q)\nwant %s", got, answer.Unmodelled, c.want)
			}
		})
	}
}

func TestAPendingPodIsNotInItsOwnWay(t *testing.T) {
	waiting := nominated(
		"a",
		fixture.Unschedulable(
			"0/1 nodes are available",
			pod("shop/web", "", "cpu=3", avoids(corev1.LabelHostname, "web", "")),
		),
	)
	cluster := objects{node("a", "", ""), waiting, quota("cpu=3", "cpu=3")}
	answer := place(t, cluster, fit.Workload{Pod: waiting, Replicas: 1, Pending: true})
	if answer.Fits != 1 || answer.Verdict != finding.Enough || answer.SchedulerMessage != "0/1 nodes are available" {
		t.Errorf("the pod itself: %+v", answer)
	}
	if twin := place(
		t,
		cluster,
		fit.Workload{Pod: waiting, Replicas: 1},
	); twin.Fits != 0 || twin.Nodes[0].Fits != 0 ||
		twin.SchedulerMessage != "" {
		t.Errorf("another like it: %+v", twin)
	}
}

func TestWhatIsNotModelledIsNamed(t *testing.T) {
	for want, c := range map[string]struct {
		spec  string
		other objects
	}{
		"": {spec: "topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}], volumes: [{name: v, emptyDir: {}}], schedulerName: default-scheduler",
			other: objects{pod("shop/1", "a", "", avoids("zone", "db", ""))}},
		"topology spread by zone, whose maxSkew is not in the file": {spec: "topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]"},
		"persistentvolumeclaims, which were not read":               {spec: "volumes: [{name: data, persistentVolumeClaim: {claimName: c}}]"},
		"resource claim gpu":                    {spec: "resourceClaims: [{name: gpu}]"},
		"scheduling gate queue":                 {spec: "schedulingGates: [{name: queue}]"},
		"scheduler volcano":                     {spec: "schedulerName: volcano"},
		"RuntimeClass kata, which was not read": {spec: "runtimeClassName: kata"},
		"pod anti-affinity that selects namespaces by labels that were not read": {
			spec:  avoids(corev1.LabelHostname, "web", "namespaceSelector: {matchLabels: {team: x}}"),
			other: objects{pod("shop/1", "a", "", "")},
		},
		"the use of ResourceQuota budget, which has no status": {other: objects{pod("shop/1", "a", "", ""), quota("pods=9", "")}},
	} {
		answer := place(t, append(c.other, node("a", "", "")), workload("web", "cpu=1", c.spec, 1))
		if got := strings.Join(
			answer.Unmodelled,
			"; ",
		); got != want || answer.UpperBound != (want != "") ||
			answer.UpperBound != (answer.Verdict == finding.CannotTell) {
			t.Errorf("want %q, got %+v", want, answer)
		}
	}
}

func TestVerdicts(t *testing.T) {
	grows, fixed := node("a", "karpenter.sh/nodepool=auto", ""), node("a", "", "")
	told := func(autoscaled bool, w fit.Workload) fit.Workload {
		w.Autoscaled = &autoscaled
		return w
	}
	five := workload("web", "cpu=1", "", 5)
	for name, c := range map[string]struct {
		cluster objects
		asked   fit.Workload
		want    finding.Verdict
		note    string
	}{
		"just enough":                  {objects{fixed}, workload("web", "cpu=1", "", 4), finding.Enough, ""},
		"one short":                    {objects{fixed}, five, finding.TooFew, ""},
		"short even by an upper bound": {objects{fixed}, workload("web", "cpu=1", "schedulerName: other", 5), finding.TooFew, ""},
		"a pool that grows":            {objects{grows}, five, finding.CannotTell, ""},
		"too large for a new node":     {objects{node("a", "agentpool=maybe", ""), fixture.OwnedBy("DaemonSet", "d", pod("x/d", "a", "cpu=1m", ""))}, workload("web", "cpu=4", "", 1), finding.TooFew, ""},
		"no node lifts a quota":        {objects{grows, quota("pods=4", "pods=0")}, five, finding.TooFew, ""},
		"said not to grow":             {objects{grows}, told(false, five), finding.TooFew, ""},
		"said to grow":                 {objects{fixed}, told(true, five), finding.CannotTell, ""},
		"a pool that may grow":         {objects{node("a", "eks.amazonaws.com/nodegroup=maybe", "")}, five, finding.TooFew, "next node would hold the pod: maybe."},
		"not Ready and not tainted":    {objects{with(node("a", "", ""), "status: {conditions: []}")}, workload("web", "", "", 1), finding.Enough, "not Ready"},
		"short even with preemption":   {objects{fixed, pod("x/1", "a", "cpu=4", "priority: -1")}, five, finding.TooFew, ""},
	} {
		answer := place(t, c.cluster, c.asked)
		notes := strings.Join(answer.Notes, " ")
		if answer.Verdict != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" ||
			slices.Contains(answer.GrowablePools, "auto") != (name == "a pool that grows") {
			t.Errorf("%s: %+v", name, answer)
		}
	}
}

func TestUnknownBooksGiveNoAnswer(t *testing.T) {
	s := statetest.Watched(config.Config{}, -time.Second)
	s.MarkFailed(kube.Pod, errors.New("refused"))
	question := &fit.Question{Workloads: []fit.Workload{workload("web", "", "", 1)}}
	if answer, err := fit.Ask(t.Context(), s.View(), question); !errors.Is(err, fit.ErrUnknown) {
		t.Errorf("got %+v, %v", answer, err)
	}
}
