package movecheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

func checkTaints(pod *corev1.Pod, node *corev1.Node) error {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Spec.Unschedulable && !tolerates(pod, cordon) {
		return errors.New("cordoned")
	}
	if !toleratesAll(pod, node) {
		return errors.New("a taint is not tolerated")
	}
	return nil
}

func toleratesAll(pod *corev1.Pod, node *corev1.Node) bool {
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(pod, taint) {
			return false
		}
	}
	return true
}

func tolerates(pod *corev1.Pod, taint corev1.Taint) bool {
	for _, t := range pod.Spec.Tolerations {
		sameEffect, sameKey := t.Effect == "" || t.Effect == taint.Effect, t.Key == "" || t.Key == taint.Key
		if sameEffect && sameKey && (t.Operator == corev1.TolerationOpExists || t.Value == taint.Value) {
			return true
		}
	}
	return false
}

func checkNodeAffinity(pod *corev1.Pod, node *corev1.Node) error {
	for key, value := range pod.Spec.NodeSelector {
		if !holds(node.Labels, key, "In", []string{value}) {
			return fmt.Errorf("the node selector wants %s=%s", key, value)
		}
	}
	affinity := pod.Spec.Affinity
	if affinity != nil && affinity.NodeAffinity != nil &&
		!selectsNode(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, node) {
		return errors.New("the node affinity does not match")
	}
	return nil
}

func selectsNode(selector *corev1.NodeSelector, node *corev1.Node) bool {
	if selector == nil {
		return true
	}
	for _, term := range selector.NodeSelectorTerms {
		matches := len(term.MatchExpressions)+len(term.MatchFields) > 0
		for _, e := range term.MatchExpressions {
			matches = matches && holds(node.Labels, e.Key, string(e.Operator), e.Values)
		}
		fields := map[string]string{"metadata.name": node.Name}
		for _, e := range term.MatchFields {
			matches = matches && holds(fields, e.Key, string(e.Operator), e.Values)
		}
		if matches {
			return true
		}
	}
	return false
}

// holds evaluates one expression of a node selector or a label selector.
func holds(labels map[string]string, key, operator string, values []string) bool {
	value, isSet := labels[key]
	switch operator {
	case "In":
		return isSet && slices.Contains(values, value)
	case "NotIn":
		return !isSet || !slices.Contains(values, value)
	case "Exists":
		return isSet
	case "DoesNotExist":
		return !isSet
	}
	number, err := strconv.Atoi(value)
	bound, _ := strconv.Atoi(values[0])
	return err == nil && (operator == "Gt" && number > bound || operator == "Lt" && number < bound)
}

// runningContainers leaves out the init containers that end.
func runningContainers(pod *corev1.Pod) []corev1.Container {
	containers := slices.Clone(pod.Spec.Containers)
	for _, container := range pod.Spec.InitContainers {
		if container.RestartPolicy != nil {
			containers = append(containers, container)
		}
	}
	return containers
}

func hostPorts(pod *corev1.Pod) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for _, container := range runningContainers(pod) {
		for _, port := range container.Ports {
			if pod.Spec.HostNetwork {
				port.HostPort = port.ContainerPort
			}
			port.Protocol, port.HostIP = cmp.Or(port.Protocol, corev1.ProtocolTCP), cmp.Or(port.HostIP, "0.0.0.0")
			if port.HostPort != 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func (c *cluster) checkPorts(pod *corev1.Pod, node *corev1.Node) error {
	for _, other := range c.podsOn(node) {
		for _, taken := range hostPorts(other) {
			for _, wanted := range hostPorts(pod) {
				overlap := taken.HostIP == wanted.HostIP || taken.HostIP == "0.0.0.0" || wanted.HostIP == "0.0.0.0"
				if overlap && taken.HostPort == wanted.HostPort && taken.Protocol == wanted.Protocol {
					return fmt.Errorf("%s has host port %d", other.Name, taken.HostPort)
				}
			}
		}
	}
	return nil
}

// milli is an amount in thousandths, for every resource.
func milli(list corev1.ResourceList, name corev1.ResourceName) int64 {
	quantity := list[name]
	return quantity.MilliValue()
}

func request(pod *corev1.Pod, name corev1.ResourceName) int64 {
	if name == corev1.ResourcePods {
		return 1000
	}
	var running, starting int64
	for _, container := range pod.Spec.InitContainers {
		own := milli(container.Resources.Requests, name)
		starting = max(starting, running+own)
		if container.RestartPolicy != nil {
			running += own
		}
	}
	for _, container := range pod.Spec.Containers {
		running += milli(container.Resources.Requests, name)
	}
	total := max(running, starting)
	if pod.Spec.Resources != nil {
		total = cmp.Or(milli(pod.Spec.Resources.Requests, name), total)
	}
	return total + milli(pod.Spec.Overhead, name)
}

func (c *cluster) requested(node *corev1.Node, name corev1.ResourceName) (total int64) {
	for _, pod := range c.podsOn(node) {
		total += request(pod, name)
	}
	return total
}

func (c *cluster) checkResources(pod *corev1.Pod, node *corev1.Node) error {
	names := []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for name := range container.Resources.Requests {
			names = append(names, name)
		}
	}
	for _, name := range names {
		wanted := request(pod, name)
		if wanted > 0 && c.requested(node, name)+wanted > milli(node.Status.Allocatable, name) {
			return fmt.Errorf("too little %s", name)
		}
	}
	return nil
}

func (c *cluster) checkFill(node *corev1.Node, percent int64) error {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if percent > 0 && c.requested(node, name) > milli(node.Status.Allocatable, name)/100*percent {
			return fmt.Errorf("%s is over %d%% requested", name, percent)
		}
	}
	return nil
}
