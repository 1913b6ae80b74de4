// Package demo is the example cluster: made-up workloads on machines of several
// providers, which between them show every over-100% reason and reservation
// state, and a configuration to go with them.
package demo

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// Now is the moment that the example shows. It is fixed, so that its output is too.
func Now() time.Time { return time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC) }

// Objects builds the example afresh.
func Objects() []kube.Object {
	header := kube.NewSnapshotHeader(time.Time{})
	header.Example = true
	c := &cluster{objects: []kube.Object{header}}
	c.addGeneral()
	c.addSmall()
	c.addBatch()
	c.addGPU()
	c.addLegacy()
	c.addOnPremises()
	c.addNotebooks()
	c.addDevices()
	c.addPending()
	c.addAutoscaler()
	c.addControllers()
	c.addNamespaces()
	for _, kind := range kube.Kinds(kube.ForEverything) {
		for _, object := range c.objects {
			if kind.Holds(object) {
				kind.Stamp(object)
			}
		}
	}
	return c.objects
}

type cluster struct{ objects []kube.Object }

// machine is what the nodes of a pool share.
type machine struct{ labels, version, image, capacity, allocatable string }

// in is the same machine in another zone: of two labels with one key, the last counts.
func (m machine) in(zone string) machine {
	m.labels += " " + corev1.LabelTopologyZone + "=" + zone
	return m
}

// workload is a pod. An empty usage means that it has no reading.
type workload struct{ id, requests, limits, usage string }

func (c *cluster) addNode(name string, m machine, usage string, workloads ...workload) *corev1.Node {
	name = "example-" + name
	labels := m.labels + " kubernetes.io/os=linux kubernetes.io/hostname=" + name
	node := fixture.Node(name, labels, m.capacity, m.allocatable)
	node.CreationTimestamp = metav1.NewTime(Now().AddDate(0, -1, 0))
	node.Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.OSImage = m.version, m.image
	c.objects = append(c.objects, node)

	agent := workload{
		id:       "kube-system/node-agent-" + strings.TrimPrefix(name, "example-"),
		requests: "cpu=100m memory=200Mi",
		limits:   "memory=400Mi",
	}
	if usage != "" {
		c.objects = append(c.objects, fixture.NodeMetrics(name, usage, Now()))
		agent.usage = "cpu=20m memory=100Mi"
	}
	fixture.OwnedBy("DaemonSet", "node-agent", c.addPod(name, agent))
	for _, w := range workloads {
		c.addPod(name, w)
	}
	return node
}

func (c *cluster) addPod(node string, w workload) *corev1.Pod {
	pod := fixture.Pod(w.id, node, w.requests, w.limits)
	pod.CreationTimestamp = metav1.NewTime(Now().AddDate(0, 0, -7))
	c.objects = append(c.objects, pod)
	if w.usage != "" {
		c.objects = append(c.objects, fixture.PodMetrics(w.id, w.usage, Now()))
	}
	return pod
}

func (c *cluster) addPending() {
	waiting := func(minutes time.Duration, w workload) *corev1.Pod {
		pod := c.addPod("", w)
		pod.CreationTimestamp = metav1.NewTime(Now().Add(-minutes * time.Minute))
		return pod
	}
	train := waiting(42, workload{
		id:       "ml/train-large",
		requests: "cpu=16 memory=64Gi nvidia.com/gpu=4",
		limits:   "memory=64Gi nvidia.com/gpu=4",
	})
	fixture.Unschedulable("0/17 nodes are available: 17 Insufficient nvidia.com/gpu.", train)
	train.Spec.Tolerations = []corev1.Toleration{{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpExists}}
	gated := waiting(10, workload{id: "data/backfill", requests: "cpu=2 memory=4Gi"})
	gated.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/queue"}}
	waiting(0, workload{id: "shop/web-4", requests: "cpu=250m memory=512Mi"})
}

// addNamespaces gives most namespaces to a team.
func (c *cluster) addNamespaces() {
	for _, namespace := range []struct{ name, labels string }{
		{"billing", "team=payments"}, {"data", "team=analytics"}, {"default", ""}, {"kube-system", ""},
		{"ml", "team=research"}, {"monitoring", "team=platform"}, {"notebooks", "team=research"},
		{"shop", "team=storefront"},
	} {
		object := &corev1.Namespace{}
		object.Name, object.Labels = namespace.name, fixture.Pairs(namespace.labels)
		c.objects = append(c.objects, object)
	}
}
