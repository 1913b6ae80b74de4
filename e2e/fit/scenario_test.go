//go:build e2e

package fit_test

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	// fence is a label and a taint on a case's nodes, which keeps cases that run side by side apart.
	fence = "case"
	// elsewhere is the namespace of pods that no case's policies bind.
	elsewhere = "elsewhere"
	gpu       = "nvidia.com/gpu"
	// seat is what a pod must preempt another for, so that the scheduler itself nominates it.
	seat = "example.com/seat"
)

// scenario is a small random cluster, and a pod to ask about. Its name is also its namespace.
type scenario struct {
	*rand.Rand
	name                string
	nodes               []*corev1.Node
	residents, nominees []*corev1.Pod
	limitRange          *corev1.LimitRange
	quotas              []*corev1.ResourceQuota
	candidate           *corev1.Pod
}

func newScenario(seed int) *scenario {
	s := &scenario{Rand: rand.New(rand.NewPCG(uint64(seed), 6)), name: fmt.Sprintf("case-%d", seed)}
	for i := range 3 + s.IntN(2) {
		s.addNode(fmt.Sprintf("%s-node-%d", s.name, i))
	}
	s.drawCandidate()
	if s.chance(30) {
		s.drawLimitRange()
	}
	for _, name := range []string{"first", "second"} {
		if s.chance(25) {
			s.addQuota(name)
		}
	}
	return s
}

func (s *scenario) chance(percent int) bool { return s.IntN(100) < percent }

func oneOf[T any](s *scenario, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *scenario) addNode(name string) {
	allocatable := fmt.Sprintf("cpu=%dm memory=%dMi ephemeral-storage=%dGi pods=%d hugepages-2Mi=%dMi %s=%d %s=1",
		oneOf(s, 940, 1500, 2000, 3000), oneOf(s, 1500, 2048, 3072, 4096), 4+s.IntN(8), 3+s.IntN(6), 128*s.IntN(4), gpu, s.IntN(4), seat)
	labels := fmt.Sprintf("%s=%s disk=%s generation=%d", fence, s.name, oneOf(s, "ssd", "ssd", "hdd"), 1+s.IntN(4))
	if s.chance(92) {
		labels += " " + corev1.LabelHostname + "=" + name
	}
	if s.chance(70) {
		labels += " sandbox=yes"
	}
	node := fixture.Node(name, labels, "cpu=4 memory=8Gi ephemeral-storage=20Gi pods=110 hugepages-2Mi=1Gi "+gpu+"=4 "+seat+"=1", allocatable)
	node.Spec.Unschedulable = s.chance(12)
	node.Spec.Taints = []corev1.Taint{{Key: fence, Value: s.name, Effect: corev1.TaintEffectNoSchedule}}
	if s.chance(30) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
			Key: oneOf(s, "team", "team", "sandbox", corev1.TaintNodeNotReady), Value: oneOf(s, "a", "b"),
			Effect: oneOf(s, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule),
		})
	}
	if s.chance(10) {
		node.Status.Conditions[0].Status = corev1.ConditionFalse
	}
	s.nodes = append(s.nodes, node)
	for range s.IntN(3) {
		pod := s.neighbour(oneOf(s, s.name, elsewhere), name)
		pod.Spec.PriorityClassName = oneOf(s, "", "", "silver", "gold")
		if pod.Namespace == elsewhere {
			pod.Status.Phase = oneOf(s, corev1.PodRunning, corev1.PodRunning, corev1.PodPending, corev1.PodSucceeded)
		}
		s.residents = append(s.residents, pod)
	}
	if s.chance(15) {
		s.addNominee(name)
	}
}

func (s *scenario) neighbour(namespace, node string) *corev1.Pod {
	requests := fmt.Sprintf("cpu=%dm memory=%dMi", oneOf(s, 0, 100, 250, 500), oneOf(s, 0, 128, 512, 1024))
	pod := fixture.Pod(fmt.Sprintf("%s/%s-pod-%d", namespace, s.name, len(s.residents)), node, requests, oneOf(s, "", "", "cpu=1 memory=1Gi", gpu+"=1"))
	pod.Labels = map[string]string{fence: s.name, "app": oneOf(s, "web", "db", "cache"), "track": oneOf(s, "stable", "canary")}
	if s.chance(50) {
		pod.Spec.Containers[0].Ports = s.hostPort()
	}
	if s.chance(20) {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: s.antiAffinity()}
	}
	return pod
}

// addNominee adds a pod that preempts another. With no kubelet the victim never ends, so the nomination lasts.
func (s *scenario) addNominee(node string) {
	victim := fixture.Pod(elsewhere+"/"+node+"-victim", node, "", seat+"=1")
	victim.Labels, victim.Spec.PriorityClassName = map[string]string{fence: s.name}, "victim"
	nominee := s.neighbour(elsewhere, "")
	nominee.Name, nominee.Spec.PriorityClassName = node+"-nominee", oneOf(s, "preempts-low", "preempts-equal", "preempts-high", "preempts-high")
	nominee.Spec.Containers[0].Resources.Limits = fixture.Resources(seat + "=1")
	pinTo(nominee, node)
	s.residents, s.nominees = append(s.residents, victim), append(s.nominees, nominee)
}

func pinTo(pod *corev1.Pod, node string) {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	pod.Spec.Affinity.NodeAffinity = requireNodes(byName(corev1.NodeSelectorOpIn, node))
}

func byName(operator corev1.NodeSelectorOperator, node string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: operator, Values: []string{node}}}}
}

func requireNodes(terms ...corev1.NodeSelectorTerm) *corev1.NodeAffinity {
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}

func (s *scenario) hostPort() []corev1.ContainerPort {
	port := oneOf[int32](s, 8080, 8080, 8080, 8080, 9090)
	return []corev1.ContainerPort{{
		ContainerPort: port, HostPort: port,
		Protocol: oneOf(s, "", "", corev1.ProtocolTCP, corev1.ProtocolUDP), HostIP: oneOf(s, "", "", "0.0.0.0", "127.0.0.1", "127.0.0.2"),
	}}
}

func (s *scenario) antiAffinity() *corev1.PodAntiAffinity {
	term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: oneOf(s,
		&metav1.LabelSelector{MatchLabels: fixture.Pairs("app=web")},
		&metav1.LabelSelector{MatchLabels: fixture.Pairs("app=db")},
		&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"cache"}}}},
		&metav1.LabelSelector{},
	)}
	switch s.IntN(6) {
	case 0:
		term.Namespaces = []string{oneOf(s, s.name, elsewhere)}
	case 1:
		// A term that selected another case's candidate would change how the scheduler treats it.
		term.NamespaceSelector = &metav1.LabelSelector{}
		metav1.AddLabelToSelector(term.LabelSelector, fence, s.name)
	case 2:
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: oneOf(s, s.name, elsewhere)}}
	case 3:
		term.MatchLabelKeys = []string{"track"}
	}
	if s.chance(10) {
		return &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: term}}}
	}
	return &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}
}
