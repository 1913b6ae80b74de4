package ledger

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Quota is a ResourceQuota with its figures. It never changes once made.
type Quota struct {
	*corev1.ResourceQuota
	Lines []QuotaLine
}

// QuotaLine is one thing that a quota limits.
type QuotaLine struct {
	// Key is the quota's own name for it, such as requests.cpu, and Resource gives the unit of its amounts.
	Key      string
	Resource amount.Resource
	Hard     int64
	// Used is unknown until the quota controller has counted it.
	Used amount.Optional
}

type quotaKey struct{ namespace, name string }

// QuotaOf reads a quota's figures, and holds on to the object.
func QuotaOf(object *corev1.ResourceQuota) *Quota {
	hard := object.Status.Hard // what admission enforces
	if len(hard) == 0 {
		hard = object.Spec.Hard
	}
	quota := &Quota{ResourceQuota: object}
	for _, key := range slices.Sorted(maps.Keys(hard)) {
		resource := quotaResource(string(key))
		used, counted := object.Status.Used[key]
		quota.Lines = append(quota.Lines, QuotaLine{
			Key:      string(key),
			Resource: resource,
			Hard:     resource.Of(hard[key]),
			Used:     amount.Optional{Value: resource.Of(used), Known: counted},
		})
	}
	return quota
}

func quotaResource(key string) amount.Resource {
	if _, ofStorageClass, cut := strings.Cut(key, ".storageclass.storage.k8s.io/"); cut {
		key = ofStorageClass
	}
	return amount.Resource(strings.TrimPrefix(strings.TrimPrefix(key, "requests."), "limits."))
}

// PutQuota adds or replaces a quota.
func (l *Ledger) PutQuota(quota *Quota) {
	l.books = nil
	l.quotas[quotaKey{quota.Namespace, quota.Name}], l.quotasInOrder = quota, nil
}

// RemoveQuota takes a quota out of the books.
func (l *Ledger) RemoveQuota(namespace, name string) {
	l.books = nil
	delete(l.quotas, quotaKey{namespace, name})
	l.quotasInOrder = nil
}

// ReplaceQuotas makes these the only quotas.
func (l *Ledger) ReplaceQuotas(quotas iter.Seq[*Quota]) {
	l.books = nil
	l.quotas, l.quotasInOrder = map[quotaKey]*Quota{}, nil
	for quota := range quotas {
		l.quotas[quotaKey{quota.Namespace, quota.Name}] = quota
	}
}

func (l *Ledger) quotaBooks() []*Quota {
	if l.quotasInOrder == nil {
		l.quotasInOrder = slices.SortedFunc(maps.Values(l.quotas), func(a, b *Quota) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	return l.quotasInOrder
}

// QuotasIn lists the quotas of a namespace.
func (b *Books) QuotasIn(namespace string) []*corev1.ResourceQuota {
	at, _ := slices.BinarySearchFunc(
		b.Quotas,
		namespace,
		func(quota *Quota, namespace string) int { return cmp.Compare(quota.Namespace, namespace) },
	)
	var quotas []*corev1.ResourceQuota
	for ; at < len(b.Quotas) && b.Quotas[at].Namespace == namespace; at++ {
		quotas = append(quotas, b.Quotas[at].ResourceQuota)
	}
	return quotas
}
