package check

import (
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check/threshold"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// What is wrong in a namespace.
const (
	PodsHaveWaited finding.Cause = "pods_have_waited"
	PodsAreWaiting finding.Cause = "pods_are_waiting"
	QuotaIsUsed    finding.Cause = "quota_is_used"
)

// findPending only informs of a short wait, for which an autoscaler may be starting a node.
func (r *run) findPending() {
	for _, queue := range r.view.Books.Queues {
		if queue.Reason != kube.WaitUnschedulable {
			continue
		}
		severity, detail := Warning, PodsAreWaiting.Counting(queue.Pods)
		if now := r.view.TakenAt; queue.Oldest.Known && !now.IsZero() {
			wait := max(now.Sub(time.Unix(queue.Oldest.Value, 0)), 0)
			severity = warningIf(wait > threshold.LongWait)
			detail = PodsHaveWaited.With(duration.ShortHumanDuration(wait)).Counting(queue.Pods)
		}
		namespace := finding.Object{Kind: kube.Namespace.Name, Name: queue.Namespace}
		r.add(severity, float64(queue.Pods), finding.PodsPending.About(detail, namespace))
	}
}

var limitsPods = regexp.MustCompile("^(" + threshold.QuotaKeys + ")$")

func (r *run) findSpentQuotas() {
	if !r.view.Books.Known.Quotas {
		r.gaps = finding.List{finding.UnreadWhole(kube.ResourceQuota)}
	}
	for _, quota := range r.view.Books.Quotas {
		key, most := "", threshold.NearlyFull
		for _, line := range quota.Lines {
			if share := line.Used.Over(line.Hard).Value; share > most && limitsPods.MatchString(line.Key) {
				key, most = line.Key, share
			}
		}
		if key != "" {
			object := finding.Object{Kind: kube.ResourceQuota.Name, Namespace: quota.Namespace, Name: quota.Name}
			r.add(Warning, most, finding.QuotaSpent.About(QuotaIsUsed.With(key).Counting(percent(most)), object))
		}
	}
}
