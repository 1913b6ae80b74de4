package admission

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// The causes of an Allowance. The first name is the quota's, and the second its own name for the resource.
const (
	QuotaNeedsFigure finding.Cause = "quota_needs_figure"
	QuotaNotCounted  finding.Cause = "quota_not_counted"
	QuotaUsed        finding.Cause = "quota_used"
)

// Allowance is how many more of a pod one ResourceQuota lets be created.
type Allowance struct {
	Pods  int64
	Quota *corev1.ResourceQuota
	// Resource is the quota's own name for what runs out first, and Detail says how.
	Resource corev1.ResourceName
	Detail   finding.Detail
	// Uncounted means that the quota has no status yet, and its use was taken to be nothing.
	Uncounted bool
}

// Allowances has an entry for each quota that binds an admitted pod, the tightest first.
func Allowances(pod *corev1.Pod, quotas []*corev1.ResourceQuota) []Allowance {
	var all []Allowance
	var cost corev1.ResourceList
	for _, quota := range quotas {
		if !covers(quota, pod) {
			continue
		}
		if cost == nil {
			cost = podUsage(pod)
		}
		if allowance := allowanceOf(quota, pod, cost); allowance.Resource != "" {
			all = append(all, allowance)
		}
	}
	slices.SortStableFunc(all, func(a, b Allowance) int { return cmp.Compare(a.Pods, b.Pods) })
	return all
}

// Charge returns the quotas as they would be with count more of a pod. It changes none of them.
func Charge(quotas []*corev1.ResourceQuota, pod *corev1.Pod, count int64) []*corev1.ResourceQuota {
	if len(quotas) == 0 {
		return nil
	}
	charged, cost := slices.Clone(quotas), podUsage(pod)
	for i, quota := range quotas {
		if !covers(quota, pod) {
			continue
		}
		charged[i] = quota.DeepCopy()
		status := &charged[i].Status
		for name, each := range cost {
			used, counted := status.Used[name]
			if !counted && len(status.Hard) > 0 {
				continue
			}
			if status.Used == nil {
				status.Used = corev1.ResourceList{}
			}
			each = each.DeepCopy()
			each.Mul(count)
			used.Add(each)
			status.Used[name] = used
		}
	}
	return charged
}

// HardLimits is what a quota enforces, or will once it has a status.
func HardLimits(quota *corev1.ResourceQuota) corev1.ResourceList {
	if len(quota.Status.Hard) == 0 {
		return quota.Spec.Hard
	}
	return quota.Status.Hard
}

func allowanceOf(quota *corev1.ResourceQuota, pod *corev1.Pod, cost corev1.ResourceList) Allowance {
	hard := HardLimits(quota)
	allowance := Allowance{Quota: quota, Pods: math.MaxInt64}
	tighten := func(pods int64, name corev1.ResourceName, cause finding.Cause, figures ...string) {
		if allowance.Resource == "" || pods < allowance.Pods {
			allowance.Pods, allowance.Resource = pods, name
			allowance.Detail = cause.With(append([]string{quota.Name, string(name)}, figures...)...)
		}
	}
	for _, name := range names(hard) {
		limit, each := hard[name], cost[name]
		used, counted := quota.Status.Used[name]
		switch container := containerWithout(pod, name); {
		case container != "":
			tighten(0, name, QuotaNeedsFigure, container)
		case !counted && len(quota.Status.Hard) > 0 && isOfPods(name):
			tighten(0, name, QuotaNotCounted)
		case each.Sign() > 0:
			allowance.Uncounted = allowance.Uncounted || !counted
			tighten(times(limit, used, each), name, QuotaUsed, used.String(), limit.String(), each.String())
		}
	}
	return allowance
}

// times is how often each goes into hard less used. A quota adds exactly, fractions of a byte included.
func times(hard, used, each resource.Quantity) int64 {
	exact := func(quantity resource.Quantity) *big.Rat {
		value, _ := new(big.Rat).SetString(quantity.AsDec().String())
		return value
	}
	room := exact(hard)
	room.Quo(room.Sub(room, exact(used)), exact(each))
	switch count := new(big.Int).Quo(room.Num(), room.Denom()); {
	case count.Sign() < 0:
		return 0
	case count.IsInt64():
		return count.Int64()
	}
	return math.MaxInt64
}

const (
	requestsPrefix = corev1.DefaultResourceRequestsPrefix
	limitsPrefix   = "limits."
	countOfPods    = "count/pods"
)

// podUsage is what one pod adds to a quota, under every name that a quota may use.
func podUsage(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	cost := corev1.ResourceList{corev1.ResourcePods: one, countOfPods: one}
	// The helpers add overhead into the pod's own quantities, so each gets a copy.
	for name, request := range podresource.PodRequests(pod.DeepCopy(), podresource.PodResourcesOptions{}) {
		cost[name], cost[requestsPrefix+name] = request, request
	}
	for name, limit := range podresource.PodLimits(pod.DeepCopy(), podresource.PodResourcesOptions{}) {
		cost[limitsPrefix+name] = limit
	}
	maps.DeleteFunc(cost, func(name corev1.ResourceName, _ resource.Quantity) bool { return !isOfPods(name) })
	return cost
}

// isOfPods reports whether pods count under a name. A device does only as requests.NAME.
func isOfPods(name corev1.ResourceName) bool {
	requested, isRequest := strings.CutPrefix(string(name), requestsPrefix)
	switch amount.Resource(strings.TrimPrefix(requested, limitsPrefix)) {
	case amount.CPU, amount.Memory, amount.EphemeralStorage:
		return true
	}
	return name == corev1.ResourcePods || name == countOfPods ||
		amount.Resource(requested).IsHugePages() || isRequest && isExtended(corev1.ResourceName(requested))
}

// containerWithout names a container that leaves out a cpu or memory figure which a quota limits.
func containerWithout(pod *corev1.Pod, name corev1.ResourceName) string {
	bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), requestsPrefix), limitsPrefix)
	if !amount.Resource(bare).IsMetered() || podresource.IsPodLevelResourcesSet(pod) {
		return ""
	}
	for _, c := range containers(pod) {
		list := c.Resources.Requests
		if isLimit {
			list = c.Resources.Limits
		}
		if _, set := list[corev1.ResourceName(bare)]; !set {
			return cmp.Or(c.Name, `""`)
		}
	}
	return ""
}
