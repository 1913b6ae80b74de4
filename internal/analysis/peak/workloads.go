package peak

import (
	"cmp"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/injection"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Workloads is those of a cluster that scale.
type Workloads struct {
	snapshot *scheduler.Snapshot
	rules    *eviction.Rules
	all      []*workload
	findings finding.List
	// policies and survey make a pod of a template.
	policies admission.Policies
	survey   func() *injection.Survey
}

type workload struct {
	scaler
	// replicas is how many it wants today.
	replicas int64
	// bound and waiting leave out the pods that are terminating.
	bound, waiting []*kube.PodFacts
	// like is a pod, with its sidecars, as the next would be. It is nil if nothing shows that.
	like *kube.PodFacts
	// doubts is what could not be checked of a pod that was made from a template.
	doubts finding.List
	// set is nil unless it is a StatefulSet that was read.
	set *appsv1.StatefulSet
}

// Find reads the view of a snapshot.
func Find(snapshot *scheduler.Snapshot, rules *eviction.Rules) *Workloads {
	view := snapshot.View
	w := &Workloads{
		snapshot: snapshot, rules: rules, policies: admission.PoliciesOf(view),
		survey: sync.OnceValue(func() *injection.Survey { return injection.NewSurvey(view) }),
	}
	var scalers []scaler
	scalers, w.findings = findScalers(view)
	podsOf := groupPods(view, scalers)
	var missing []finding.Object
	for _, s := range scalers {
		one := w.read(s, podsOf[s.target])
		switch {
		case one == nil:
			missing = append(missing, s.target)
		case one.replicas > 0 || s.leavesZero:
			w.all = append(w.all, one)
		}
	}
	w.findings.Add(finding.Assumption, TargetIsMissing.With(), missing)
	if len(w.all) == 0 && !w.findings.Has(finding.UnreadKind) {
		w.findings = append(w.findings, finding.NothingScales.About(NothingIsScaled.With()))
	}
	return w
}

// groupPods has each target's pods, the oldest first. A target may be a pod's controller, its workload, or the custom
// resource that owns that.
func groupPods(view *state.View, scalers []scaler) map[finding.Object][]*kube.PodFacts {
	podsOf := map[finding.Object][]*kube.PodFacts{}
	for _, s := range scalers {
		podsOf[s.target] = nil
	}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			owners := []kube.Owner{pod.Details.Controller, view.Workload(pod)}
			if object := objectOf(view, owners[1].Kind, pod.Namespace, owners[1].Name); object != nil {
				owners = append(owners, kube.OwnerOf(object))
			}
			for _, owner := range owners {
				target := finding.Object{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
				if known, isTarget := podsOf[target]; isTarget && !pod.Details.Terminating {
					podsOf[target] = append(known, pod)
					break
				}
			}
		}
	}
	for _, pods := range podsOf {
		slices.SortFunc(pods, func(a, b *kube.PodFacts) int {
			return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Name, b.Name))
		})
	}
	return podsOf
}

// objectOf is nil for all but the Deployments and StatefulSets that the view has.
func objectOf(view *state.View, kind, namespace, name string) kube.Object {
	for _, known := range []kube.Kind{deployment, statefulSet} {
		if kind == known.Name {
			return view.Object(known, namespace, name)
		}
	}
	return nil
}

// read is nil for a target that is known not to exist.
func (w *Workloads) read(s scaler, pods []*kube.PodFacts) *workload {
	view, one := w.snapshot.View, &workload{scaler: s, replicas: int64(len(pods))}
	for _, pod := range pods {
		if pod.Node == "" {
			one.waiting = append(one.waiting, pod)
		} else {
			one.bound, one.like = append(one.bound, pod), pod
		}
	}
	var template corev1.PodTemplateSpec
	switch object := objectOf(view, s.target.Kind, s.target.Namespace, s.target.Name).(type) {
	case *appsv1.Deployment:
		one.replicas, template = int64(ptr.Deref(object.Spec.Replicas, 1)), object.Spec.Template
	case *appsv1.StatefulSet:
		one.replicas, template, one.set = int64(ptr.Deref(object.Spec.Replicas, 1)), object.Spec.Template, object
	default:
		isRead := func(kind kube.Kind) bool {
			return kind.Name == s.target.Kind && view.Coverage(kind) == state.Complete
		}
		if len(pods) == 0 && (isRead(deployment) || isRead(statefulSet)) {
			return nil
		}
		// With no pod and no object it may be at zero, or only unknown.
		one.leavesZero = one.leavesZero || len(pods) == 0
	}
	if s.job != nil {
		template = s.job.Template
	}
	switch {
	case one.like != nil:
	case len(one.waiting) > 0:
		one.like = asBound(one.waiting[len(one.waiting)-1].Details.Unbound)
	case len(template.Spec.Containers) > 0:
		w.makePod(one, &template)
	}
	if like := one.like; like != nil && one.set == nil && like.Details.Controller.Kind == statefulSet.Name {
		one.set, _ = view.Object(statefulSet, like.Namespace, like.Details.Controller.Name).(*appsv1.StatefulSet)
		if one.set == nil && len(like.Details.ClaimPatterns) > 0 {
			one.like, one.doubts = nil, finding.List{finding.UnreadWhole(statefulSet)}
		}
	}
	return one
}

// makePod does to a template what webhooks and admission would.
func (w *Workloads) makePod(one *workload, template *corev1.PodTemplateSpec) {
	target, pod := one.target, &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: template.Spec}
	pod.Namespace, pod.Name = target.Namespace, target.Name+"-new"
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: target.Kind, Name: target.Name, Controller: new(true)}}
	injected := w.survey().Apply(injection.Question{
		Workload: target, Pod: pod, Namespace: w.policies.Namespace(target.Namespace),
	})
	admitted, err := w.policies.Admit(injected.Pod)
	if err != nil {
		return
	}
	one.like, one.doubts = asBound(cmp.Or(admitted.Pod, injected.Pod)), slices.Concat(injected.Findings, admitted.Gaps)
	if admitted.Refusal != nil {
		one.doubts = append(one.doubts, finding.NotAdmitted.About(admitted.Refusal.Detail))
	}
	for i := range one.doubts {
		if len(one.doubts[i].Objects) == 0 {
			one.doubts[i].Objects = []finding.Object{target}
		}
	}
}

// asBound has the facts that are kept of a pod which may have to be replaced. It has no node.
func asBound(object *corev1.Pod) *kube.PodFacts {
	bound := *object
	bound.Spec.NodeName = "any"
	pod := kube.FactsOf(&bound)
	pod.Node, pod.Details.Parts = "", kube.PartsOf(&bound)
	return pod
}
