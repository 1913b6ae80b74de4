package load

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// Kinds lists what the books are made of, and what the classes and idle rules of these options rest on.
func (o Options) Kinds() []object.Kind {
	kinds := Kinds()
	if o.readsPolicies() {
		kinds = append(kinds, object.LimitRange, object.PriorityClass)
	}
	if kind, configured := o.ownerKind(); configured {
		kinds = append(kinds, kind)
	}
	return kinds
}

func (o Options) readsPolicies() bool { return o.Policies || len(o.ResourcePools) > 0 }

func (o Options) ownerKind() (kind object.Kind, configured bool) {
	if o.Idle == nil {
		return object.Kind{}, false
	}
	return o.Idle.Owner.ObjectKind()
}

func (l *Loader) addIdle(given object.Object) {
	switch o := given.(type) {
	case *corev1.Pod:
		l.tracker.PutPod(l.tracker.Shrink(o))
	case *metricsv1beta1.PodMetrics:
		l.samples = append(l.samples, idle.SampleOf(o))
	case *idle.Document:
		l.ownersGiven = true
		l.tracker.PutOwner(l.options.Idle.Owner.Shrink(o))
	}
}

func (l *Loader) wasListed(kind object.Kind) bool { return slices.ContainsFunc(l.listed, kind.Is) }

// finishPolicies books the quotas. A listing or a snapshot says which kinds it read in
// full, so any other is lost. A dump that lacks a kind may as well be of a cluster with none.
func (l *Loader) finishPolicies(cluster *Cluster, exhaustive bool) {
	policies := &cluster.Headroom.Policies
	policies.AllPriorityClasses = l.wasListed(object.PriorityClass)
	for _, quota := range policies.Quotas {
		cluster.Ledger.PutQuota(ledger.QuotaOf(quota))
	}
	add := func(source string, kind object.Kind, given int) bool {
		read := given > 0 && !exhaustive || l.wasListed(kind)
		if cluster.Sources = append(cluster.Sources, health.Status{Name: source, Up: read}); !read && exhaustive {
			cluster.Headroom.Lost = append(cluster.Headroom.Lost, kind)
		}
		return read
	}
	cluster.quotasRead = add(health.Quotas, object.ResourceQuota, len(policies.Quotas))
	if l.options.readsPolicies() {
		add(health.LimitRanges, object.LimitRange, len(policies.LimitRanges))
		add(health.PriorityClasses, object.PriorityClass, len(policies.PriorityClasses))
	}
}

// finishIdle judges workloads by their one sample, so none has been idle for longer than its window.
func (l *Loader) finishIdle(cluster *Cluster) {
	metered := len(l.samples) > 0 || l.wasListed(object.PodMetrics)
	cluster.Sources = append(cluster.Sources, health.Status{Name: health.IdlePods, Up: true}, health.Status{Name: health.IdleMetrics, Up: metered})
	if kind, configured := l.options.ownerKind(); configured {
		read := l.ownersGiven || l.wasListed(kind)
		if cluster.Sources = append(cluster.Sources, health.Status{Name: health.IdleOwners, Up: read}); !read {
			l.options.Warn("idle workloads are left out, for their owners (" + kind.QualifiedResource() + ") were not read")
			return
		}
	}
	if cluster.Now.IsZero() {
		l.options.Warn("idle workloads are left out, for there is no usage reading to tell the time by")
		return
	}
	l.tracker.Observe(l.samples, cluster.Now, 0)
	cluster.Idle = l.tracker.Report(l.options.Idle, idle.Clock{Now: cluster.Now, OwnersSeen: cluster.Now, MaxStaleness: l.options.MaxStaleness})
	if cluster.Idle.Fault != nil {
		l.options.Warn(cluster.Idle.Fault.Error())
	}
}
