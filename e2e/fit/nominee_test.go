//go:build e2e

package fit_test

import (
	"cmp"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// The open node has two free slots, and a nominee that shuns the candidate. The other node is cordoned.
func TestANomineesAntiAffinityHoldsOnlyBesideAnotherTerm(t *testing.T) {
	c := startCluster(t)
	for _, test := range []struct {
		name          string
		own, resident *corev1.Affinity
		unlabelled    bool
		want          int64
	}{
		{name: "alone", want: 2},
		{name: "own-term", own: avoiding("db"), want: 0},
		{name: "term-on-another-node", resident: avoiding("web"), want: 0},
		{name: "term-against-others", resident: avoiding("db"), want: 2},
		{name: "term-on-a-node-without-its-key", resident: avoiding("web"), unlabelled: true, want: 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &scenario{Rand: rand.New(rand.NewPCG(1, 1)), name: test.name}
			open, cordoned := s.name+"-open", s.name+"-cordoned"
			for _, name := range []string{open, cordoned} {
				node := fixture.Node(name, fence+"="+s.name+" "+corev1.LabelHostname+"="+name, "cpu=4 memory=8Gi pods=4 "+seat+"=1", "")
				node.Spec.Unschedulable = name == cordoned
				s.nodes = append(s.nodes, node)
			}
			if test.unlabelled {
				delete(s.nodes[1].Labels, corev1.LabelHostname)
			}
			s.addNominee(open)
			nominee := &s.nominees[0].Spec
			nominee.PriorityClassName, nominee.Affinity.PodAntiAffinity = "preempts-high", avoiding("web").PodAntiAffinity
			resident := s.neighbour(elsewhere, cordoned)
			resident.Spec.Affinity, s.residents = test.resident, append(s.residents, resident)
			s.candidate = fixture.Pod(s.name+"/candidate", "", "", "")
			s.candidate.Labels = fixture.Pairs(fence + "=" + s.name + " role=candidate app=web")
			s.candidate.Spec.Affinity, s.candidate.Spec.Tolerations = cmp.Or(test.own, &corev1.Affinity{}), s.ownTaint()

			if bound, _ := c.check(t, s); bound != test.want {
				t.Errorf("%d are bound, want %d", bound, test.want)
			}
		})
	}
}

func avoiding(app string) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelHostname, NamespaceSelector: &metav1.LabelSelector{},
		LabelSelector: &metav1.LabelSelector{MatchLabels: fixture.Pairs("role=candidate app=" + app)},
	}}}}
}
