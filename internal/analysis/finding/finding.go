package finding

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Finding is one thing that decides an answer, or that its reader should know.
type Finding struct {
	Code Code
	// Verdict is empty if the finding only informs.
	Verdict  Verdict
	Detail   Detail
	Objects  []Object
	Accepted bool
}

// Informing is the finding without its verdict.
func (f Finding) Informing() Finding {
	f.Verdict = ""
	return f
}

// Unproved is the finding where its facts are in doubt, so that it cannot be a no.
func (f Finding) Unproved() Finding {
	f.Verdict = CannotTell
	return f
}

// Decides reports whether the finding counts towards the verdict.
func (f Finding) Decides() bool { return f.Verdict != "" && !f.Accepted }

// Object is what a finding is about. One with no name stands for a whole kind.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Workload is a pod's, by which it can be accepted too, since a pod's own name does not last.
	Workload string `json:"-"`
}

// Pod is a pod as an object.
func Pod(pod *kube.PodFacts) Object {
	return Object{Kind: kube.Pod.Name, Namespace: pod.Namespace, Name: pod.Name, Workload: pod.Details.Workload().Name}
}

// Pods is some pods as objects.
func Pods(pods []*kube.PodFacts) []Object {
	objects := make([]Object, len(pods))
	for i, pod := range pods {
		objects[i] = Pod(pod)
	}
	return objects
}

// Named is some objects of a kind that has no namespace.
func Named(kind string, names ...string) []Object {
	objects := make([]Object, len(names))
	for i, name := range names {
		objects[i] = Object{Kind: kind, Name: name}
	}
	return objects
}

// Unread is the finding for a kind that could change an answer, and that the view lacks.
func Unread(kind kube.Kind, detail Detail) Finding {
	return UnreadKind.About(detail, Object{Kind: kind.Name})
}

// Cause says why something holds. A rule declares its causes beside itself, and each has a row in view/words.
type Cause string

// KindNotRead is for a kind that is missed as a whole. Its name is the kind's resource.
const KindNotRead Cause = "kind_not_read"

// UnreadWhole is Unread with that cause.
func UnreadWhole(kind kube.Kind) Finding {
	return Unread(kind, KindNotRead.With(kind.QualifiedResource()))
}

// Detail is a cause with its arguments. Two that are equal say the same.
type Detail struct {
	Cause   Cause
	Names   [6]string
	Numbers [4]int64
}

// With gives the cause its names.
func (c Cause) With(names ...string) Detail {
	detail := Detail{Cause: c}
	copy(detail.Names[:], names)
	return detail
}

// Counting gives the cause its numbers.
func (c Cause) Counting(numbers ...int64) Detail { return c.With().Counting(numbers...) }

// Counting adds the numbers to a detail that has its names.
func (d Detail) Counting(numbers ...int64) Detail {
	copy(d.Numbers[:], numbers)
	return d
}

// List is some findings.
type List []Finding

// Add appends a finding about some objects, if there are any.
func (l *List) Add(code Code, detail Detail, objects []Object) {
	if len(objects) > 0 {
		*l = append(*l, code.About(detail, objects...))
	}
}

// Has reports whether some finding has one of these codes.
func (l List) Has(codes ...Code) bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return slices.Contains(codes, f.Code) })
}

// Only lists the findings that have one of these codes.
func (l List) Only(codes ...Code) List {
	return slices.DeleteFunc(slices.Clone(l), func(f Finding) bool { return !slices.Contains(codes, f.Code) })
}

// Gaps lists the findings about what could not be checked. With any, a count is only an upper bound.
func (l List) Gaps() List { return l.Only(UnreadKind, NotModelled) }

// Merged makes one of the findings that differ only in their objects, and lists each object once.
func (l List) Merged() List {
	type sameness struct {
		code     Code
		verdict  Verdict
		detail   Detail
		accepted bool
	}
	type entry struct {
		finding int
		object  Object
	}
	var merged List
	index, isListed := map[sameness]int{}, map[entry]bool{}
	for _, f := range l {
		key, objects := sameness{f.Code, f.Verdict, f.Detail, f.Accepted}, f.Objects
		at, isKnown := index[key]
		if !isKnown {
			f.Objects = nil
			at, index[key], merged = len(merged), len(merged), append(merged, f)
		}
		for _, object := range objects {
			if !isListed[entry{at, object}] {
				isListed[entry{at, object}], merged[at].Objects = true, append(merged[at].Objects, object)
			}
		}
	}
	return merged
}
