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

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// The causes of PriorityClasses and RuntimeClasses.
const (
	DefaultPriorityClass finding.Cause = "default_priority_class"
	NoSuchClass          finding.Cause = "no_such_class"
	OtherPriority        finding.Cause = "other_priority"
	PriorityWithoutClass finding.Cause = "priority_without_class"
	PriorityUnchecked    finding.Cause = "priority_unchecked"
	OverheadWithoutClass finding.Cause = "overhead_without_class"
	OtherOverhead        finding.Cause = "other_overhead"
	AddsOverhead         finding.Cause = "adds_overhead"
	SelectorConflict     finding.Cause = "selector_conflict"
	RuntimeClassNotRead  finding.Cause = "runtime_class_not_read"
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
		r.setPriority(name, builtInPriorities[name], nil)
	case chosen != nil:
		if name == "" {
			r.Changes = append(r.Changes, DefaultPriorityClass.With(chosen.Name))
		}
		spec.PriorityClassName = chosen.Name
		r.setPriority(chosen.Name, chosen.Value, chosen.PreemptionPolicy)
	case name != "" && p.AllPriorityClasses:
		r.refuse(ByPriorityClass, NoSuchClass.With("PriorityClass", name))
	case p.AllPriorityClasses, name == "" && len(p.PriorityClasses) > 0:
		r.setPriority("", 0, nil)
	case spec.Priority != nil && *spec.Priority != 0,
		spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != corev1.PreemptLowerPriority:
		r.Gaps = append(r.Gaps, finding.Unread(kube.KindOf[*schedulingv1.PriorityClass](), PriorityUnchecked.With()))
	}
}

// setPriority refuses a pod that states another priority or policy than its class gives it.
func (r *Result) setPriority(class string, priority int32, policy *corev1.PreemptionPolicy) {
	spec := &r.Pod.Spec
	cause := OtherPriority
	if class == "" {
		cause = PriorityWithoutClass
	}
	policy = cmp.Or(policy, new(corev1.PreemptLowerPriority))
	if own := spec.Priority; own != nil && *own != priority {
		r.refuse(ByPriorityClass, cause.With("priority", fmt.Sprint(*own), fmt.Sprint(priority), class))
	}
	if own := spec.PreemptionPolicy; own != nil && *own != *policy {
		r.refuse(ByPriorityClass, cause.With("preemptionPolicy", string(*own), string(*policy), class))
	}
	spec.Priority, spec.PreemptionPolicy = &priority, policy
}

func (r *Result) applyRuntime(p *Policies) {
	spec := &r.Pod.Spec
	if spec.RuntimeClassName == nil || *spec.RuntimeClassName == "" {
		if len(spec.Overhead) > 0 && p.AllRuntimeClasses {
			r.refuse(ByRuntimeClass, OverheadWithoutClass.With())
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
		r.refuse(ByRuntimeClass, NoSuchClass.With("RuntimeClass", name))
	default:
		r.Gaps = append(r.Gaps, finding.Unread(kube.KindOf[*nodev1.RuntimeClass](), RuntimeClassNotRead.With(name)))
	}
}

func (r *Result) addOverhead(class *nodev1.RuntimeClass) {
	var overhead corev1.ResourceList
	if class.Overhead != nil {
		overhead = class.Overhead.PodFixed.DeepCopy()
	}
	if own := r.Pod.Spec.Overhead; len(own) > 0 && describe(own) != describe(overhead) {
		r.refuse(ByRuntimeClass, OtherOverhead.With(class.Name))
	}
	r.Pod.Spec.Overhead = overhead
	if len(overhead) > 0 {
		r.Changes = append(r.Changes, AddsOverhead.With(class.Name, describe(overhead)))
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
			r.refuse(ByRuntimeClass, SelectorConflict.With(key, own, class.Name, value))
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
