//go:build e2e

package fit_test

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func (s *scenario) drawCandidate() {
	s.candidate = fixture.Pod(s.name+"/candidate", "", "", "")
	s.candidate.Labels = map[string]string{fence: s.name, "role": "candidate", "app": "web", "track": "stable"}
	spec := &s.candidate.Spec
	s.drawResources(spec)
	s.drawNodeRules(spec)
	if s.chance(15) {
		spec.Affinity.PodAntiAffinity = s.antiAffinity()
	}
	if s.chance(22) {
		s.drawPorts(spec)
	}
	if s.chance(25) {
		spec.RuntimeClassName = new(oneOf(s, "heavy", "sandboxed"))
	}
	if s.chance(25) {
		spec.ActiveDeadlineSeconds = new(int64(3600))
	}
	spec.PriorityClassName = oneOf(s, "", "", "silver", "gold")
}

func (s *scenario) drawResources(spec *corev1.PodSpec) {
	size := func() string {
		return fmt.Sprintf("cpu=%s memory=%s", oneOf(s, "100m", "250m", "0.47", "500m", "750m"), oneOf(s, "128Mi", "0.3Gi", "512Mi", "750M", "1Gi"))
	}
	container := func(name string) corev1.Container {
		return oneOf(s,
			fixture.Container(name, size(), ""), fixture.Container(name, size(), "cpu=1 memory=1Gi"), fixture.Container(name, "", size()),
			fixture.Container(name, "cpu=200m", "memory=700Mi"), fixture.Container(name, "", ""))
	}
	spec.Containers = []corev1.Container{container("main")}
	if s.chance(12) {
		spec.Containers[0] = fixture.Container("main", oneOf(s, "", "cpu=100m memory=100Mi"), "")
		spec.Resources = new(oneOf(s, fixture.Container("", size(), ""), fixture.Container("", "", size()), fixture.Container("", size(), "cpu=1 memory=1Gi")).Resources)
		return
	}
	if s.chance(35) {
		main := &spec.Containers[0].Resources
		more := fixture.Resources(oneOf(s, gpu+"=1", gpu+"=2", "ephemeral-storage=3Gi", "ephemeral-storage=5G", "hugepages-2Mi=64Mi memory=1Gi", "hugepages-2Mi=128Mi memory=1Gi"))
		maps.Copy(more, main.Limits)
		main.Limits = more
	}
	if s.chance(15) {
		spec.Containers = append(spec.Containers, container("second"))
	}
	if s.chance(20) {
		spec.InitContainers = append(spec.InitContainers, fixture.Sidecar("sidecar", "", oneOf(s, "cpu=100m memory=64Mi", "cpu=300m memory=400Mi")))
	}
	if s.chance(20) {
		spec.InitContainers = append(spec.InitContainers, container("init"))
		s.Shuffle(len(spec.InitContainers), func(i, j int) {
			spec.InitContainers[i], spec.InitContainers[j] = spec.InitContainers[j], spec.InitContainers[i]
		})
	}
}

func (s *scenario) drawNodeRules(spec *corev1.PodSpec) {
	spec.NodeSelector, spec.Affinity = map[string]string{}, &corev1.Affinity{}
	spec.Tolerations = s.ownTaint()
	if s.chance(45) {
		toleration := oneOf(s,
			corev1.Toleration{Key: "team", Value: "a"},
			corev1.Toleration{Key: "team", Operator: corev1.TolerationOpExists},
			corev1.Toleration{Key: "team", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
			corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists},
			corev1.Toleration{Operator: corev1.TolerationOpExists})
		if spec.Tolerations = append(spec.Tolerations, toleration); toleration.Key == "" {
			spec.NodeSelector[fence] = s.name
		}
	}
	if s.chance(15) {
		spec.NodeSelector["disk"] = "ssd"
	}
	if s.chance(20) {
		byLabel := func(key string, operator corev1.NodeSelectorOperator, values ...string) corev1.NodeSelectorTerm {
			return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
		}
		terms := []corev1.NodeSelectorTerm{
			byLabel("generation", corev1.NodeSelectorOpGt, "1"), byLabel("generation", corev1.NodeSelectorOpIn, "1", "4"),
			byLabel("disk", corev1.NodeSelectorOpNotIn, "hdd"), byLabel("sandbox", corev1.NodeSelectorOpDoesNotExist),
			byName(corev1.NodeSelectorOpNotIn, s.nodes[0].Name),
		}
		spec.Affinity.NodeAffinity = requireNodes([]corev1.NodeSelectorTerm{oneOf(s, terms...), oneOf(s, terms...)}[:1+s.IntN(2)]...)
	}
}

// ownTaint tolerates the fence around the case's nodes.
func (s *scenario) ownTaint() []corev1.Toleration {
	return []corev1.Toleration{{Key: fence, Value: s.name}}
}

func (s *scenario) drawPorts(spec *corev1.PodSpec) {
	holder, ports := &spec.Containers[0], s.hostPort()
	if len(spec.InitContainers) > 0 {
		holder = &spec.InitContainers[0]
	}
	if spec.HostNetwork = s.chance(30); spec.HostNetwork {
		ports[0].HostPort = 0
	}
	holder.Ports = ports
}

// drawLimitRange always yields a default, by which the test can tell that it is in force.
func (s *scenario) drawLimitRange() {
	r := fixture.Resources
	items := []corev1.LimitRangeItem{oneOf(s,
		corev1.LimitRangeItem{Default: r("cpu=800m memory=1Gi")},
		corev1.LimitRangeItem{Default: r("cpu=1 memory=1Gi"), DefaultRequest: r("cpu=400m memory=600Mi")},
		corev1.LimitRangeItem{DefaultRequest: r("cpu=600m ephemeral-storage=2Gi")},
		corev1.LimitRangeItem{Default: r("cpu=400m")},
		corev1.LimitRangeItem{Max: r("cpu=750m")},
		corev1.LimitRangeItem{Min: r("memory=512Mi")},
		corev1.LimitRangeItem{Default: r("cpu=1"), MaxLimitRequestRatio: r("cpu=2")},
	)}
	items[0].Type = corev1.LimitTypeContainer
	if s.chance(20) {
		items = append(items, oneOf(s,
			corev1.LimitRangeItem{Type: corev1.LimitTypePod, Max: r("cpu=1")},
			corev1.LimitRangeItem{Type: corev1.LimitTypePod, Min: r("cpu=300m")}))
	}
	s.limitRange = &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: items}}
	s.limitRange.Name = "limits"
}

func (s *scenario) addQuota(name string) {
	pods := fmt.Sprintf("pods=%d", 1+s.IntN(6))
	spec := corev1.ResourceQuotaSpec{Hard: fixture.Resources(oneOf(s,
		pods, pods, "cpu=1500m", "requests.cpu=2 requests.memory=3Gi", "memory=2500Mi", "limits.cpu=4", "limits.memory=4Gi "+pods))}
	byClass := func(operator corev1.ScopeSelectorOperator, classes ...string) *corev1.ScopeSelector {
		return &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
			{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: operator, Values: classes},
		}}
	}
	switch s.IntN(8) {
	case 0:
		spec.Hard = fixture.Resources(oneOf(s, "count/pods=4", "requests."+gpu+"=2", "requests.ephemeral-storage=7Gi", "hugepages-2Mi=128Mi"))
	case 1:
		spec.Hard, spec.Scopes = fixture.Resources(pods), []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeBestEffort}
	case 2, 3:
		spec.Scopes = []corev1.ResourceQuotaScope{oneOf(s, corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating,
			corev1.ResourceQuotaScopeNotBestEffort, corev1.ResourceQuotaScopeCrossNamespacePodAffinity)}
	case 4, 5, 6:
		spec.ScopeSelector = oneOf(s, byClass(corev1.ScopeSelectorOpIn, "gold", "standard"), byClass(corev1.ScopeSelectorOpNotIn, "silver"),
			byClass(corev1.ScopeSelectorOpExists), byClass(corev1.ScopeSelectorOpDoesNotExist))
	}
	quota := &corev1.ResourceQuota{Spec: spec}
	quota.Name = name
	s.quotas = append(s.quotas, quota)
}
