// Package injection foresees what mutating webhooks will do to a new pod, from what they have done to those that run.
// It only reads: a dry run would need the right to create pods.
package injection

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of what webhooks do.
const (
	// AddsContainers and Resizes are changes that are counted.
	AddsContainers finding.Cause = "adds_containers"
	AddsAnnotated  finding.Cause = "adds_annotated"
	Resizes        finding.Cause = "resizes"
	// The rest are findings.
	InvalidIfInjected finding.Cause = "invalid_if_injected"
	SizeNotShown      finding.Cause = "size_not_shown"
	NoRoomIfInjected  finding.Cause = "no_room_if_injected"
)

// Question is a pod as a manifest has it.
type Question struct {
	Workload finding.Object
	Pod      *corev1.Pod
	// Namespace may be nil, and TemplateHash empty.
	Namespace    *corev1.Namespace
	TemplateHash string
	// AssumesTheBest leaves out the containers that would be Guesses.
	AssumesTheBest bool
}

// Result is the pod as the webhooks would leave it.
type Result struct {
	Pod     *corev1.Pod
	Changes []finding.Detail
	// Findings is about containers that could not be counted.
	Findings finding.List
	// Guesses is about containers that were counted to be safe. They decide only if a no rests on them.
	Guesses finding.List
}

// mutation is a Result that is under way.
type mutation struct {
	*Survey
	Question
	result    Result
	namespace *metav1.ObjectMeta
	// own is the workload's newest pod, or nil.
	own *sample
}

// Apply does not change the question's pod.
func (s *Survey) Apply(q Question) Result {
	m := &mutation{Survey: s, Question: q, namespace: &metav1.ObjectMeta{}, own: s.byWorkload[q.Workload]}
	if m.result.Pod = q.Pod; q.Namespace != nil {
		m.namespace = &q.Namespace.ObjectMeta
	}
	m.applyAutoscaler()
	for i := range injectors {
		m.applyKnown(&injectors[i])
	}
	m.applyOthers()
	return m.result
}

// spec is that of a copy of the pod.
func (m *mutation) spec() *corev1.PodSpec {
	if m.result.Pod == m.Pod {
		m.result.Pod = m.Pod.DeepCopy()
	}
	return &m.result.Pod.Spec
}

func (m *mutation) isWritten(name string) bool {
	hasName := func(c corev1.Container) bool { return c.Name == name }
	return slices.ContainsFunc(m.Pod.Spec.Containers, hasName) ||
		slices.ContainsFunc(m.Pod.Spec.InitContainers, hasName)
}

// isUnchanged reports whether the workload's own pod was made from this very template.
func (m *mutation) isUnchanged() bool {
	return m.own != nil && m.TemplateHash != "" && m.own.templateHash == m.TemplateHash
}

// applyAutoscaler gives the containers the sizes that a VerticalPodAutoscaler last gave them.
func (m *mutation) applyAutoscaler() {
	if m.own == nil || !m.own.Details.Parts.IsAutosized {
		return
	}
	for i := range m.spec().Containers {
		c := &m.spec().Containers[i]
		if running, found := m.own.find(c.Name); found {
			resources := resourcesOf(running)
			maps.DeleteFunc(resources.Requests, isNotAutosized)
			maps.DeleteFunc(resources.Limits, isNotAutosized)
			sized := resourcesOf(kube.Container{})
			resize(&sized, c.Resources)
			resize(&sized, resources)
			c.Resources.Requests, c.Resources.Limits = sized.Requests, sized.Limits
		}
	}
	m.result.Changes = append(m.result.Changes, Resizes.With(m.own.Name))
}

func isNotAutosized[T any](name corev1.ResourceName, _ T) bool {
	return name != corev1.ResourceCPU && name != corev1.ResourceMemory
}

// applyKnown takes the containers from the workload's own pod, else from its namespace, else from anywhere.
func (m *mutation) applyKnown(i *injector) {
	a, annotated := i.askOf(m.Pod, m.namespace), i.annotatedSize(&m.Pod.ObjectMeta, m.namespace)
	if a.isOff() || m.isWritten(i.sidecar()) || !a.isOn() && len(m.byInjector[i]) == 0 {
		return
	}
	injected := func(pod *sample) []kube.Container { return pod.injectedBy(i) }
	if m.own != nil && len(injected(m.own)) > 0 {
		m.add(evidence{injected(m.own), m.own, a.isOn() || i.mayBeDefault || m.isUnchanged()}, i, annotated)
		return
	}
	peers := m.byNamespace[m.Workload.Namespace]
	lacksIt := func(pod *sample) bool { return len(injected(pod)) == 0 }
	// A namespace that was not read, or whose annotations were not, may be asking for it.
	mayBeForAll := i.mayBeDefault || len(i.namespaceKeys) > 0
	if !a.isOn() && (m.own != nil || !mayBeForAll || len(peers) == 0 || slices.ContainsFunc(peers, lacksIt)) ||
		m.hasAskedInVain(a) {
		return
	}
	isAnnotated := len(annotated.Requests) == 2
	e := m.evidenceFrom(source{m.Workload.Namespace, i})
	if e.from == nil {
		e = m.evidenceFrom(source{injector: i})
	}
	switch e.isSure = e.isSure || isAnnotated; {
	case e.from != nil:
		m.add(e, i, annotated)
	case isAnnotated:
		// Its limits are at least that, and a quota may insist on some.
		resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: annotated.Requests.DeepCopy()}
		resize(&resources, annotated)
		m.spec().Containers = append(m.spec().Containers, corev1.Container{Name: i.sidecar(), Resources: resources})
		m.result.Changes = append(m.result.Changes, AddsAnnotated.With(i.sidecar()))
	default:
		m.cannotCount(a)
	}
}

// hasAskedInVain reports whether the workload's own pod, which got nothing, asked in the same way. That says nothing of
// a namespace, whose label may be newer than the pod.
func (m *mutation) hasAskedInVain(a ask) bool {
	return m.own != nil && a.isOn() && !a.isOfNamespace && (m.isUnchanged() || m.own.Details.Labels[a.key] == a.value)
}

// applyOthers is for the injectors that we do not know.
func (m *mutation) applyOthers() {
	var e evidence
	if m.own == nil {
		e = m.evidenceFrom(source{namespace: m.Workload.Namespace})
	} else if e = (evidence{m.own.injectedBy(nil), m.own, len(m.own.template) > 0 || m.isUnchanged()}); !e.isSure {
		// Without the template, a container that only the pod has may be one that this release drops or, if it is the
		// first, renames.
		isFirst := func(c kube.Container) bool { return c.Name == m.own.Details.FirstContainer }
		e.containers = slices.DeleteFunc(e.containers, isFirst)
	}
	if len(m.unwritten(e.containers)) > 0 {
		m.add(e, nil, corev1.ResourceRequirements{})
		return
	}
	for _, a := range otherAsks(m.Pod, m.namespace) {
		if !m.hasAskedInVain(a) {
			m.cannotCount(a)
		}
	}
}

func (m *mutation) unwritten(containers []kube.Container) []kube.Container {
	return slices.DeleteFunc(slices.Clone(containers), func(c kube.Container) bool { return m.isWritten(c.Name) })
}

// add puts init containers and sidecars first, as meshes do, which is also where they cost most.
func (m *mutation) add(e evidence, by *injector, annotated corev1.ResourceRequirements) {
	containers := m.unwritten(e.containers)
	if len(containers) == 0 || !e.isSure && m.AssumesTheBest {
		return
	}
	var names []string
	added := (&kube.PodParts{Containers: containers}).Spec(func(c kube.Container) corev1.ResourceRequirements {
		resources := resourcesOf(c)
		if names = append(names, c.Name); by != nil && strings.HasPrefix(c.Name, by.sidecar()) {
			resize(&resources, annotated)
		}
		return resources
	})
	spec, list, pod := m.spec(), strings.Join(names, ", "), e.from.Namespace+"/"+e.from.Name
	spec.InitContainers = append(added.InitContainers, spec.InitContainers...)
	spec.Containers = append(spec.Containers, added.Containers...)
	m.result.Changes = append(m.result.Changes, AddsContainers.With(list, pod))
	if !e.isSure {
		guess := finding.InjectedContainers.About(NoRoomIfInjected.With(list, pod), m.Workload)
		m.result.Guesses = append(m.result.Guesses, guess)
	}
}

func (m *mutation) cannotCount(a ask) {
	where := "its template"
	if a.isOfNamespace {
		where = "its namespace"
	}
	unknown := finding.InjectedContainers.About(SizeNotShown.With(a.key, where), m.Workload)
	m.result.Findings = append(m.result.Findings, unknown)
}
