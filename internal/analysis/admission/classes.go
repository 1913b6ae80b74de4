package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

var builtInPriorities = map[string]int32{
	"system-cluster-critical": 2_000_000_000,
	"system-node-critical":    2_000_001_000,
}

// IsBuiltInPriorityClass reports whether every cluster has a PriorityClass of this name.
func IsBuiltInPriorityClass(name string) bool { return builtInPriorities[name] > 0 }

func (r *Result) applyPriority(p *Policies) {
	spec := &r.Pod.Spec
	var chosen *schedulingv1.PriorityClass
	for _, class := range p.PriorityClasses {
		if class.Name == spec.PriorityClassName ||
			spec.PriorityClassName == "" && class.GlobalDefault && (chosen == nil || class.Value < chosen.Value) {
			chosen = class
		}
	}
	name := spec.PriorityClassName
	switch {
	case IsBuiltInPriorityClass(name):
		r.setPriority("PriorityClass "+name, builtInPriorities[name], nil)
	case chosen != nil:
		if name == "" {
			r.Changes = append(r.Changes, "PriorityClass "+chosen.Name+" is the cluster's default")
		}
		spec.PriorityClassName = chosen.Name
		r.setPriority("PriorityClass "+chosen.Name, chosen.Value, chosen.PreemptionPolicy)
	case name != "" && p.AllPriorityClasses:
		r.refuse(ByPriorityClass, "there is no PriorityClass "+name)
	case p.AllPriorityClasses, name == "" && len(p.PriorityClasses) > 0:
		r.setPriority("a pod with no PriorityClass", 0, nil)
	case spec.Priority != nil && *spec.Priority != 0,
		spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != corev1.PreemptLowerPriority:
		r.Unmodelled = append(r.Unmodelled, "whether its priority and preemptionPolicy are those of its PriorityClass")
	}
}

// setPriority refuses a pod that states another priority or policy than its class gives it.
func (r *Result) setPriority(class string, priority int32, policy *corev1.PreemptionPolicy) {
	spec := &r.Pod.Spec
	policy = cmp.Or(policy, new(corev1.PreemptLowerPriority))
	if own := spec.Priority; own != nil && *own != priority {
		r.refuse(ByPriorityClass, fmt.Sprintf("it sets priority %d, and %s has %d", *own, class, priority))
	}
	if own := spec.PreemptionPolicy; own != nil && *own != *policy {
		r.refuse(ByPriorityClass, fmt.Sprintf("it sets preemptionPolicy %s, and %s has %s", *own, class, *policy))
	}
	spec.Priority, spec.PreemptionPolicy = &priority, policy
}

func (r *Result) applyRuntime(p *Policies) {
	spec := &r.Pod.Spec
	if spec.RuntimeClassName == nil || *spec.RuntimeClassName == "" {
		if len(spec.Overhead) > 0 && p.AllRuntimeClasses {
			r.refuse(ByRuntimeClass, "the pod sets overhead, which only a RuntimeClass may")
		}
		return
	}
	name := *spec.RuntimeClassName
	at := slices.IndexFunc(p.RuntimeClasses, func(class *nodev1.RuntimeClass) bool { return class.Name == name })
	switch {
	case at >= 0:
		r.addOverhead(p.RuntimeClasses[at])
		r.addScheduling(p.RuntimeClasses[at])
	case p.AllRuntimeClasses:
		r.refuse(ByRuntimeClass, "there is no RuntimeClass "+name)
	default:
		r.Unmodelled = append(r.Unmodelled, "RuntimeClass "+name+", which was not read")
	}
}

func (r *Result) addOverhead(class *nodev1.RuntimeClass) {
	var overhead corev1.ResourceList
	if class.Overhead != nil {
		overhead = class.Overhead.PodFixed.DeepCopy()
	}
	if own := r.Pod.Spec.Overhead; len(own) > 0 && describe(own) != describe(overhead) {
		r.refuse(ByRuntimeClass, "the pod's overhead is not that of RuntimeClass "+class.Name)
	}
	r.Pod.Spec.Overhead = overhead
	if len(overhead) > 0 {
		r.Changes = append(
			r.Changes,
			fmt.Sprintf("RuntimeClass %s adds an overhead of %s", class.Name, describe(overhead)),
		)
	}
}

func (r *Result) addScheduling(class *nodev1.RuntimeClass) {
	if class.Scheduling == nil {
		return
	}
	spec, selector := &r.Pod.Spec, map[string]string{}
	maps.Copy(selector, spec.NodeSelector)
	for _, key := range slices.Sorted(maps.Keys(class.Scheduling.NodeSelector)) {
		value := class.Scheduling.NodeSelector[key]
		if own, set := selector[key]; set && own != value {
			r.refuse(
				ByRuntimeClass,
				fmt.Sprintf("the pod selects %s=%s, and RuntimeClass %s selects %s", key, own, class.Name, value),
			)
		}
		selector[key] = value
	}
	spec.NodeSelector, spec.Tolerations = selector, append(spec.Tolerations, class.Scheduling.Tolerations...)
}

// describe writes equal amounts alike, however they were spelled.
func describe(list corev1.ResourceList) string {
	var parts []string
	for _, name := range names(list) {
		resource := amount.Named(name)
		parts = append(parts, string(name)+" "+resource.Exact(resource.Of(list[name])))
	}
	return strings.Join(parts, ", ")
}
