package injection

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Survey has the newest pod of each of a cluster's workloads, which shows best what the webhooks do now.
type Survey struct {
	byWorkload map[finding.Object]*sample
	// byNamespace is in order of workload.
	byNamespace map[string][]*sample
	// byInjector has the pods that have some container of a known injector, in order of namespace.
	byInjector map[*injector][]*sample
	evidence   map[source]evidence
}

// sample is one workload's newest pod.
type sample struct {
	*kube.PodFacts
	// template names the containers that the workload was written with. It is empty if that was not read.
	template     []string
	templateHash string
}

// NewSurvey needs a view that was read kube.ForContainers. In any other it finds nothing.
func NewSurvey(view *state.View) *Survey {
	s := &Survey{
		byWorkload: map[finding.Object]*sample{}, byNamespace: map[string][]*sample{},
		byInjector: map[*injector][]*sample{}, evidence: map[source]evidence{},
	}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			if pod.Details.Parts == nil || pod.Static {
				continue
			}
			owner := cmp.Or(pod.Details.Workload(), kube.Owner{Kind: kube.Pod.Name, Name: pod.Name})
			key := finding.Object{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
			if known := s.byWorkload[key]; known == nil {
				s.byWorkload[key] = &sample{PodFacts: pod}
			} else if cmp.Or(cmp.Compare(pod.Created, known.Created), cmp.Compare(pod.Name, known.Name)) > 0 {
				known.PodFacts = pod
			}
		}
	}
	readTemplates[*appsv1.Deployment](s, view)
	readTemplates[*appsv1.StatefulSet](s, view)
	readTemplates[*appsv1.DaemonSet](s, view)
	for _, pod := range slices.SortedFunc(maps.Values(s.byWorkload), func(a, b *sample) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		s.byNamespace[pod.Namespace] = append(s.byNamespace[pod.Namespace], pod)
		for i := range injectors {
			if len(pod.injectedBy(&injectors[i])) > 0 {
				s.byInjector[&injectors[i]] = append(s.byInjector[&injectors[i]], pod)
			}
		}
	}
	return s
}

func readTemplates[T kube.Object](s *Survey, view *state.View) {
	objects, _ := state.Objects[T](view)
	kind := kube.KindOf[T]().Name
	for _, o := range objects {
		if pod := s.byWorkload[finding.Object{Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}]; pod != nil {
			pod.template, pod.templateHash = kube.TemplateContainers(o), o.GetAnnotations()[kube.TemplateHashAnnotation]
		}
	}
}

// InjectsByNamespace reports whether some pod has a container of an injector that a namespace can ask for.
func (s *Survey) InjectsByNamespace() bool {
	for i := range s.byInjector {
		if len(i.namespaceKeys) > 0 {
			return true
		}
	}
	return false
}

func (p *sample) find(name string) (kube.Container, bool) {
	at := slices.IndexFunc(p.Details.Parts.Containers, func(c kube.Container) bool { return c.Name == name })
	if at < 0 {
		return kube.Container{}, false
	}
	return p.Details.Parts.Containers[at], true
}

// injectedBy lists the containers of a known injector or, for nil, those of any other that the pod's template lacks.
// Where the template was not read, that is all the others. A proxy that runs alone is a gateway, and no sidecar.
func (p *sample) injectedBy(i *injector) (found []kube.Container) {
	hasOwn := false
	for _, c := range p.Details.Parts.Containers {
		by := injectorOf(c.Name)
		if hasOwn = hasOwn || by == nil; by == i && !slices.Contains(p.template, c.Name) {
			found = append(found, c)
		}
	}
	if !hasOwn {
		return nil
	}
	return found
}

// evidence is some injected containers, and the pod that shows them, which is nil if none does.
type evidence struct {
	containers []kube.Container
	from       *sample
	// isSure says that a new pod would get just these.
	isSure bool
}

// source is where evidence is looked for. With no namespace that is everywhere, and no injector stands for the unknown.
type source struct {
	namespace string
	injector  *injector
}

// evidenceFrom looks only once, since a manifest may have thousands of workloads, and a remedy admits them all again.
func (s *Survey) evidenceFrom(at source) evidence {
	e, isKnown := s.evidence[at]
	if isKnown {
		return e
	}
	injected := func(pod *sample) []kube.Container { return pod.injectedBy(at.injector) }
	switch {
	case at.injector == nil:
		e = commonTo(s.byNamespace[at.namespace])
	case at.namespace == "":
		e = largestOf(s.byInjector[at.injector], injected)
		e.isSure = false
	default:
		e = largestOf(s.byNamespace[at.namespace], injected)
	}
	s.evidence[at] = e
	return e
}

// largestOf has the containers of the pod whose injected ones request most. It is sure if all the pods' are alike.
func largestOf(pods []*sample, injected func(*sample) []kube.Container) evidence {
	var most size
	e := evidence{isSure: true}
	for _, pod := range pods {
		containers := injected(pod)
		if len(containers) == 0 {
			continue
		}
		own := sizeOf(containers)
		e.isSure = e.isSure && (e.from == nil || own == most)
		if e.from == nil || own.exceeds(most) {
			e.containers, e.from, most = containers, pod, own
		}
	}
	return e
}

// commonTo finds the containers that all these pods have, and that were not written for them. Where no template was
// read, only a name that several workloads share, and that is never their first, suggests that.
func commonTo(peers []*sample) evidence {
	hasTemplate := slices.ContainsFunc(peers, func(pod *sample) bool { return len(pod.template) > 0 })
	if !hasTemplate && len(peers) < 2 {
		return evidence{}
	}
	common := map[string]bool{}
	for _, c := range peers[0].injectedBy(nil) {
		common[c.Name] = !slices.ContainsFunc(peers, func(pod *sample) bool {
			_, has := pod.find(c.Name)
			return !has || slices.Contains(pod.template, c.Name) || !hasTemplate && pod.Details.FirstContainer == c.Name
		})
	}
	e := largestOf(peers, func(pod *sample) []kube.Container {
		return slices.DeleteFunc(pod.injectedBy(nil), func(c kube.Container) bool { return !common[c.Name] })
	})
	e.isSure = e.isSure && hasTemplate
	return e
}
