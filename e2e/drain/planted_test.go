//go:build e2e

package drain_test

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const priorityClasses = `---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: first}, value: 2000, preemptionPolicy: Never}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: metered}, value: 0}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: placeholder}, value: -1}`

// The situations that are named elsewhere.
const noFlags, overspent, placeholder = "without kubectl's flags", "an overspent quota", "placeholder"

// plant adds one situation to most seeds. Their number is odd, so that the losses, which take even seeds, get each.
func (c *seeded) plant(seed int) {
	onGoing := func(app, spec string) (corev1.PodTemplateSpec, []*corev1.Pod) {
		template := c.template(app, "", spec)
		return template, c.addPods(app, template, c.node(c.going[0]))
	}
	withController := func(app, spec string) {
		template, pods := onGoing(app, spec)
		c.addController(app, template, pods, false)
	}
	job := func(spec string) func() {
		return func() {
			template, _ := onGoing("job", "restartPolicy: Never")
			job := simulatetest.Fill(&batchv1.Job{ObjectMeta: c.meta("job")}, "spec: {manualSelector: true, "+spec+"}")
			job.Spec.Selector, job.Spec.Template = selecting("job"), template
			kube.Job.Stamp(job)
			c.objects, c.replicas["job"] = append(c.objects, job), 1
		}
	}
	quota := func(pods int) func() {
		return func() {
			// A quota counts a lost pod until its grace period has passed twice.
			withController("metered", "priorityClassName: metered, terminationGracePeriodSeconds: 1")
			quota := simulatetest.Fill(&corev1.ResourceQuota{ObjectMeta: c.meta("metered")}, fmt.Sprintf("spec: {hard: {pods: %d}, "+
				"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [metered]}]}}", pods))
			kube.ResourceQuota.Stamp(quota)
			c.objects = append(c.objects, quota)
		}
	}
	situations := []struct {
		name string
		add  func()
	}{
		{"a Job with no retry", job("backoffLimit: 0")},
		{"a tolerated cordon", func() {
			withController("tolerant", "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]")
		}},
		{"replicas on zonal disks", c.addBrokers},
		{overspent, quota(0)},
		{"a Deployment's disk", func() { c.addDiskUsers(1) }},
		{"a Pending pod", c.addRival},
		{"a Job with a retry", job("backoffLimit: 1")},
		{"placeholders", c.addPlaceholders},
		{"a full quota", quota(1)},
		{"two pods on one disk", func() { c.addDiskUsers(2) }},
		{noFlags, func() { withController("scratch", "volumes: [{name: scratch, emptyDir: {}}]") }},
	}
	if at := seed % (len(situations) + 2); at < len(situations) {
		c.planted = situations[at].name
		situations[at].add()
	}
}

func (c *seeded) node(name string) *corev1.Node {
	return c.nodes[slices.IndexFunc(c.nodes, func(node *corev1.Node) bool { return node.Name == name })]
}

func (c *seeded) staying() []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(node *corev1.Node) bool { return slices.Contains(c.going, node.Name) })
}

// addBrokers has one replica in each zone, and a budget that spares one. The event takes the whole of one zone.
func (c *seeded) addBrokers() {
	app := c.name + "-broker" // which makes its volumes' names unique
	template := c.template(app, "", "")
	pods := c.addPods(app, template, c.nodes[:3]...)
	for i, pod := range pods {
		pod.Spec.Volumes = c.addVolume(pod.Name, zone, c.nodes[i], corev1.ReadWriteOnce)
	}
	set := c.addController(app, template, pods, true).(*appsv1.StatefulSet)
	simulatetest.Fill(&set.Spec, "volumeClaimTemplates: [{metadata: {name: data}, "+
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
	c.addBudget(app, "maxUnavailable: 1")
	if c.event == "lose" {
		c.lostZone, c.going = c.node(c.going[0]).Labels[zone], nil
		for _, node := range c.nodes {
			if node.Labels[zone] == c.lostZone {
				c.going = append(c.going, node.Name)
			}
		}
	}
}

// addDiskUsers gives one disk, which every node reaches, to some replicas on a node that goes.
func (c *seeded) addDiskUsers(replicas int) {
	node, template := c.node(c.going[0]), c.template("disk", "", "")
	template.Spec.Volumes = c.addVolume(c.name+"-disk", "case", node, corev1.ReadWriteOnce)
	c.addController("disk", template, c.addPods("disk", template, slices.Repeat([]*corev1.Node{node}, replicas)...), false)
}

// addRival asks for all that is free on the emptiest node that stays.
func (c *seeded) addRival() {
	most := slices.MaxFunc(c.staying(), func(a, b *corev1.Node) int { return c.free[a.Name] - c.free[b.Name] })
	c.rival = fixture.Pod(c.name+"/rival", "", "", "")
	c.rival.Spec = c.template("rival", fmt.Sprintf("cpu=%dm", c.free[most.Name]), "priorityClassName: first").Spec
}

// addPlaceholders fills the nodes that stay, so that every move has to preempt.
func (c *seeded) addPlaceholders() {
	for i, node := range c.staying() {
		app := fmt.Sprint(placeholder, i)
		template := c.template(app, fmt.Sprintf("cpu=%dm", c.free[node.Name]), "priorityClassName: placeholder")
		c.addController(app, template, c.addPods(app, template, node), false)
		delete(c.replicas, app)
	}
}
