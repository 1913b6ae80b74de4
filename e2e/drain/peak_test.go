//go:build e2e

package drain_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

var peaks = flag.Int("peaks", 8, "how many seeded clusters to scale to their peak")

const scaledObjectCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scaledobjects.keda.sh}
spec:
  group: keda.sh
  scope: Namespaced
  names: {kind: ScaledObject, plural: scaledobjects}
  versions: [{name: v1alpha1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

// peak is what a case's scalers allow, and what is asked of them.
type peak struct {
	scalers, scale string
	// to has the replicas at the peak, by kind and name.
	to map[[2]string]int
	// quota is the most pods in the namespace, or 0.
	quota int
}

// newPeak scales one workload, or in every fourth case up to three.
func newPeak(one *seeded, seed int) *peak {
	p := &peak{scale: []string{"max", "max", "3x"}[seed%3], to: map[[2]string]int{}}
	for _, object := range one.objects {
		kind, name := object.GetObjectKind().GroupVersionKind().Kind, object.GetName()
		if kind != "ReplicaSet" && kind != "StatefulSet" || len(p.to) == 3 || len(p.to) == 1 && seed%4 != 3 {
			continue
		}
		most := one.replicas[name] + 1 + one.random.IntN(20)
		if p.to[[2]string{kind, name}] = most; p.scale == "3x" {
			p.to[[2]string{kind, name}] = min(most, 3*one.replicas[name])
		}
		scaler := pick(one.random, "apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas",
			"apiVersion: keda.sh/v1alpha1, kind: ScaledObject, spec: {maxReplicaCount")
		p.scalers += fmt.Sprintf("---\n{%s: %d, scaleTargetRef: {apiVersion: apps/v1, kind: %s, name: %s}}, "+
			"metadata: {namespace: %s, name: %[4]s}}\n", scaler, most, kind, name, one.name)
	}
	if seed%5 == 1 {
		p.quota = len(one.pods) + len(one.nodes) + 1 + one.random.IntN(6)
		quota := simulatetest.Fill(&corev1.ResourceQuota{ObjectMeta: one.meta("pods")}, fmt.Sprintf("spec: {hard: {pods: %d}}", p.quota))
		kube.ResourceQuota.Stamp(quota)
		one.objects = append(one.objects, quota)
	}
	return p
}

func TestPeaksHoldOnARealCluster(t *testing.T) {
	var cases []*seeded
	peakOf, answers, all := map[*seeded]*peak{}, map[*seeded]answer{}, tally{}
	for seed := range *peaks {
		one := newPool("peak", seed, 1)
		cases, peakOf[one] = append(cases, one), newPeak(one, seed)
	}
	program, c := testenv.Build(t, "capacity-exporter"), startCluster(t, cases)
	c.Apply(t, scaledObjectCRD)
	c.Kubectl(t, "wait", "--for=condition=Established", "crd/scaledobjects.keda.sh")
	// A peak takes every scaler of a cluster, so each case has its own only while it is asked about.
	for _, one := range cases {
		p := peakOf[one]
		c.TryKubectl(t, p.scalers, "create", "--validate=false", "-f", "-").OK(t)
		answers[one] = answerOf(t, one,
			testenv.Run(t, "", program, "simulate", "peak", "--scale", p.scale, "--kubeconfig", c.Kubeconfig, "-o", "json"))
		c.TryKubectl(t, p.scalers, "delete", "--wait=false", "-f", "-").OK(t)
	}
	for _, one := range cases {
		for target, replicas := range peakOf[one].to {
			one.replicas[target[1]] = replicas
			testenv.Must(t, c.Client.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(one.name).
				Resource(strings.ToLower(target[0])+"s").Name(target[1]).
				Body(fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)).Do(t.Context()).Error())
		}
	}
	after := c.runUntil(t, quiet/2, func(one *seeded, n census) bool {
		return n.inFlight == 0 && (one.missing(n) == n.stuck || n.pods == peakOf[one].quota)
	})
	for _, one := range cases {
		a, allRun := answers[one], one.missing(after[one]) == 0
		all.judge(t, one, a, allRun, allRun)
		// Which of several workloads falls short is the scheduler's choice.
		if a.Verdict == cannotTell || a.Verdict == tooFew && len(a.Scaled) > 1 {
			continue
		}
		all["peaks whose replicas were compared"]++
		if len(a.Scaled) != len(peakOf[one].to) {
			t.Errorf("%s scales %v, but we said\n%s", one.name, peakOf[one].to, a.text)
		}
		for _, w := range a.Scaled {
			if running := after[one].running[w.Name]; w.To != one.replicas[w.Name] || w.Fits != running {
				t.Errorf("%s: %d of %s's %d replicas run, but we said\n%s", one.name, running, w.Name, one.replicas[w.Name], a.text)
			}
		}
	}
	all.log(t)
	if min(all["peak "+enough], all["peak "+tooFew]) < *peaks/5 || all["peaks whose replicas were compared"] < *peaks*5/8 {
		t.Error("both verdicts should be common, and most peaks exact")
	}
}
