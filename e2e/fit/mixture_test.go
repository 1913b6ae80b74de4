//go:build e2e

package fit_test

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	zone = corev1.LabelTopologyZone
	host = corev1.LabelHostname
	rack = "example.com/rack"
	hash = appsv1.DefaultDeploymentUniqueLabelKey
)

// mixture is a scenario with zones and racks, whose pod may also have spread, affinity, volumes and devices.
type mixture struct {
	*scenario
	// other is its second namespace.
	other string
	zones []string
	// objects is the storage and the devices, in YAML.
	objects []string
	// holders are pods that the scheduler gives devices before the question is asked.
	holders []*corev1.Pod
	// stateful makes a StatefulSet of the candidate, and a claim template of its ephemeral volume.
	stateful bool
	// sharesDisk says that the candidates mount one disk, which attaches to diskNode or else follows the first of them.
	sharesDisk bool
	diskNode   string
}

func newMixture(seed int) *mixture {
	s := &scenario{Rand: rand.New(rand.NewPCG(uint64(seed), 13)), name: fmt.Sprintf("mix-%d", seed)}
	m := &mixture{scenario: s, other: s.name + "-other"}
	for i := range oneOf(s, 2, 3, 3) {
		m.zones = append(m.zones, fmt.Sprintf("%s-zone-%d", s.name, i))
	}
	racksCrossZones := s.chance(20)
	for i := range 3 + s.IntN(4) {
		m.addZonalNode(i, racksCrossZones)
	}
	m.drawPod()
	if s.chance(40) {
		m.drawVolumes()
	}
	if s.chance(20) {
		m.drawDevices()
	}
	if !m.stateful && s.chance(15) {
		hard := fixture.Resources(oneOf(s, "pods=5", "pods=8", "requests.cpu=4", "requests.memory=6Gi"))
		quota := &corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: hard}}
		quota.Name = "team"
		s.quotas = append(s.quotas, quota)
	}
	return m
}

// private is a copy of a topology key that no other case's nodes have.
func (m *mixture) private(key string) string { return m.name + "." + key }

func (m *mixture) addZonalNode(i int, racksCrossZones bool) {
	s, name := m.scenario, fmt.Sprintf("%s-node-%d", m.name, i)
	allocatable := fmt.Sprintf("cpu=%dm memory=%dGi pods=%d",
		oneOf(s, 1900, 1900, 3900), oneOf(s, 4, 7, 15), oneOf(s, 4, 8, 110))
	labels := fmt.Sprintf("%s=%s disk=%s", fence, s.name, oneOf(s, "ssd", "ssd", "hdd"))
	node := fixture.Node(name, labels, "cpu=4 memory=16Gi pods=110", allocatable)
	domains := map[string]string{host: name}
	if s.chance(93) {
		domains[zone] = m.zones[i%len(m.zones)]
	}
	if s.chance(90) {
		within := domains[zone]
		if racksCrossZones {
			within = ""
		}
		domains[rack] = fmt.Sprintf("%s%s-rack-%d", s.name, within, s.IntN(2))
	}
	for key, value := range domains {
		node.Labels[key], node.Labels[m.private(key)] = value, value
	}
	node.Spec.Unschedulable = s.chance(7)
	node.Spec.Taints = []corev1.Taint{{Key: fence, Value: s.name, Effect: corev1.TaintEffectNoSchedule}}
	if s.chance(15) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "team", Effect: corev1.TaintEffectNoSchedule})
	}
	s.nodes = append(s.nodes, node)
	for range s.IntN(3) {
		m.addResident(name)
	}
}

func (m *mixture) addResident(node string) *corev1.Pod {
	s := m.scenario
	id := fmt.Sprintf("%s/resident-%d", oneOf(s, s.name, s.name, m.other), len(s.residents))
	pod := fixture.Pod(id, node, oneOf(s, "cpu=100m memory=256Mi", "cpu=500m memory=1Gi"), "")
	pod.Labels = map[string]string{fence: s.name, "app": oneOf(s, "web", "web", "db", "cache"), hash: "old"}
	if s.chance(15) {
		pod.Spec.Containers[0].Ports = s.hostPort()
	}
	if s.chance(8) {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: m.terms([]string{"web", "db"}, host, host, rack, zone),
		}}
	}
	s.residents = append(s.residents, pod)
	return pod
}

func (m *mixture) drawPod() {
	s := m.scenario
	requests := fmt.Sprintf("cpu=%s memory=%s", oneOf(s, "500m", "750m", "1"), oneOf(s, "512Mi", "1Gi", "2Gi"))
	s.candidate = fixture.Pod(s.name+"/candidate", "", requests, "")
	s.candidate.Labels = map[string]string{fence: s.name, "role": "candidate", "app": "web", hash: "new"}
	spec := &s.candidate.Spec
	spec.NodeSelector, spec.Affinity = map[string]string{fence: s.name}, &corev1.Affinity{}
	spec.Tolerations = s.ownTaint()
	if s.chance(25) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: "team", Operator: corev1.TolerationOpExists})
	}
	if s.chance(25) {
		spec.NodeSelector["disk"] = "ssd"
	}
	if s.chance(8) {
		spec.Containers[0].Ports = s.hostPort()
	}
	if s.chance(50) {
		keys := [][]string{{zone}, {zone}, {zone}, {host}, {rack}, {zone, host}, {zone, host}, {zone, rack}}
		for _, key := range oneOf(s, keys...) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, m.spread(key))
		}
	}
	if s.chance(20) {
		spec.Affinity.PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: m.terms(
				[]string{"db", "cache", "web"},
				zone,
				zone,
				host,
				rack,
			),
		}
	}
	if s.chance(28) {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: m.terms(
				[]string{"web", "web", "db"},
				host,
				host,
				zone,
				rack,
			),
		}
	}
}

func (m *mixture) selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{fence: m.name, "app": app}}
}

func (m *mixture) spread(key string) corev1.TopologySpreadConstraint {
	s := m.scenario
	constraint := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: oneOf[int32](s, 1, 1, 1, 2, 3), WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: m.selecting(oneOf(s, "web", "web", "web", "web", "web", "web", "db")),
	}
	if s.chance(20) {
		constraint.MinDomains = new(oneOf[int32](s, 2, 3, 3, 5))
	}
	if s.chance(25) {
		constraint.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
	}
	if s.chance(20) {
		// With no regard for its node selector, the shared key would count other cases' nodes.
		constraint.NodeAffinityPolicy, constraint.TopologyKey = new(corev1.NodeInclusionPolicyIgnore), m.private(key)
	}
	if s.chance(30) {
		constraint.MatchLabelKeys = []string{hash}
	}
	return constraint
}

func (m *mixture) terms(apps []string, keys ...string) (terms []corev1.PodAffinityTerm) {
	s := m.scenario
	for range oneOf(s, 1, 1, 1, 1, 2) {
		term := corev1.PodAffinityTerm{TopologyKey: oneOf(s, keys...), LabelSelector: m.selecting(oneOf(s, apps...))}
		switch s.IntN(8) {
		case 0:
			term.Namespaces = []string{m.other}
		case 1:
			term.Namespaces = []string{s.name, m.other}
		case 2:
			term.NamespaceSelector = &metav1.LabelSelector{}
		case 3:
			term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": s.name}}
		}
		terms = append(terms, term)
	}
	return terms
}
