package peak

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Scale is a multiple of today's replicas in hundredths, or Max.
type Scale int64

// The scales with names.
const (
	Today Scale = 100
	// Max takes every workload to its maximum, even one that has no replica today.
	Max Scale = -1
)

// mostPods is the most that Kubernetes supports in one cluster.
const mostPods = 150_000

// ErrTooManyPods is the error for a peak that no cluster could run.
var ErrTooManyPods = fmt.Errorf("at the peak there would be more than %d new pods; try a multiple, as in --scale 2x",
	mostPods)

// ParseScale reads max, or a multiple such as 2x or 1.5x.
func ParseScale(text string) (Scale, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if word == "max" {
		return Max, nil
	}
	multiple, err := strconv.ParseFloat(strings.TrimRight(word, "x×"), 64)
	if isInRange := multiple >= 1 && multiple <= mostPods; err != nil || !isInRange {
		return 0, fmt.Errorf("%q should be max, or a multiple of at least 1, such as 2x or 1.5x", text)
	}
	return Scale(math.Round(multiple * float64(Today))), nil
}

// Multiple is the scale as a number. It means nothing for Max.
func (s Scale) Multiple() float64 { return float64(s) / float64(Today) }

func (s Scale) String() string {
	if s == Max {
		return "max"
	}
	return strconv.FormatFloat(s.Multiple(), 'f', -1, 64) + "x"
}

// Scaled is a workload with its replicas today and at the peak.
type Scaled struct {
	finding.Object
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Fits is how many run at the peak. Growth has those that quotas allow, and an answer those that find nodes too.
	Fits int64 `json:"fits"`
}

// Growth is the pods that the workloads add.
type Growth struct {
	Scaled  []Scaled
	Demands []Demand
	// Waiting has the pods that wait today, and are among the Demands.
	Waiting  []*kube.PodFacts
	Findings finding.List
}

// Demand is some new pods of one of the Scaled.
type Demand struct {
	scheduler.Demand
	Scaled int
	// Pods stands for them in an answer. Each has the node of the pod that it is like, if that has one.
	Pods []*kube.PodFacts
}

func (w *workload) at(scale Scale) int64 {
	if scale == Max {
		return max(w.most, w.replicas)
	}
	return max(min((w.replicas*int64(scale)+int64(Today)-1)/int64(Today), w.most), w.replicas)
}

// Top is the least multiple beyond which no workload grows.
func (w *Workloads) Top() (top Scale) {
	for _, one := range w.all {
		if one.replicas > 0 {
			top = max(top, Scale((one.most*int64(Today)+one.replicas-1)/one.replicas))
		}
	}
	return max(top, Today)
}

// At scales every workload.
func (w *Workloads) At(scale Scale) (*Growth, error) {
	g := &Growth{Scaled: []Scaled{}, Findings: slices.Clone(w.findings)}
	charges, claims := w.rules.NewCharges(), admission.Usage{}
	var total int64
	for _, one := range w.all {
		scaled := Scaled{Object: one.target, From: one.replicas, To: one.at(scale)}
		more := max(scaled.To-int64(len(one.bound)), 0)
		if total += more; total > mostPods {
			return nil, ErrTooManyPods
		}
		switch scaled.Fits = scaled.To; {
		case more == 0:
		case one.like == nil:
			scaled.Fits -= more
			g.Findings = append(g.Findings, one.doubts...)
			g.Findings = append(g.Findings, finding.UncountedPods.About(PodIsUnknown.With(), one.target))
		default:
			// A pod that waits has been admitted already.
			toCreate := max(more-int64(len(one.waiting)), 0)
			scaled.Fits -= toCreate - charges.Create(one.like, toCreate, one.target)
			g.Findings, g.Waiting = append(g.Findings, one.doubts...), append(g.Waiting, one.waiting...)
			for _, demand := range w.demands(one, more, claims) {
				demand.Scaled, demand.Pod.Subject = len(g.Scaled), one.target
				g.Demands = append(g.Demands, demand)
			}
		}
		g.Scaled = append(g.Scaled, scaled)
	}
	if len(g.Demands) > 0 {
		g.Findings = append(g.Findings, charges.Findings...)
	}
	for _, quota := range w.policies.Quotas {
		g.Findings = append(g.Findings, claims.Exceeded(quota)...)
	}
	return g, nil
}

// demands sets apart each replica of a StatefulSet that has claims already, since those tie it to their volumes.
// It adds the claims of the others to a usage.
func (w *Workloads) demands(one *workload, count int64, claims admission.Usage) (demands []Demand) {
	pod := w.rules.Replacements([]*kube.PodFacts{one.like})[0].Pod
	named := func(name string) *kube.PodFacts {
		standIn := *one.like
		standIn.Name = name
		return &standIn
	}
	rest := Demand{Demand: scheduler.Demand{Pod: pod}}
	if one.set == nil {
		for i := range count {
			rest.Pods = append(rest.Pods, named(fmt.Sprint(one.target.Name, " (new ", i+1, ")")))
		}
		rest.Count = count
		return []Demand{rest}
	}
	set, templates, isBound := one.set, one.set.Spec.VolumeClaimTemplates, sets.New[string]()
	for _, old := range one.bound {
		isBound.Insert(old.Name)
	}
	hasClaims := sets.New(w.snapshot.OrdinalsWithClaims(types.NamespacedName{Namespace: set.Namespace, Name: set.Name},
		templates)...)
	for ordinal := int64(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start); count > 0; ordinal++ {
		switch name := fmt.Sprint(set.Name, "-", ordinal); {
		case isBound.Has(name):
			continue
		case hasClaims.Has(ordinal):
			own := scheduler.Demand{Pod: pod.AsReplica(name, templates), Count: 1}
			demands = append(demands, Demand{Demand: own, Pods: []*kube.PodFacts{named(name)}})
		default:
			rest.Pods, rest.Count = append(rest.Pods, named(name)), rest.Count+1
		}
		count--
	}
	if rest.Count > 0 {
		rest.Pod = pod.AsReplica("", templates)
		claims.AddClaims(set.Namespace, templates, rest.Count)
		demands = append(demands, rest)
	}
	return demands
}
