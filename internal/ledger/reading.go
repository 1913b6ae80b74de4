package ledger

import (
	"cmp"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Reading is what metrics-server measured of a node or a pod.
type Reading struct {
	Namespace, Name string
	sample
	// Containers is set only by those who need it.
	Containers []kube.ContainerUsage
	// fromAdapter marks a reading of prometheus-adapter's. Its memory is whatever a query says: in kube-prometheus,
	// a node's total less its available memory, which leaves out the page cache in the working set.
	fromAdapter bool
}

type sample struct {
	cpuNanos, memory int64
	// At is the time of the measurement in Unix seconds, or 0 if it is not given.
	At int64
}

// Reduce gives a NodeMetrics or a PodMetrics the form in which most readings arrive. The error refuses one that is
// negative or incomplete. It is reduced all the same, with -1 for each such figure.
func Reduce(metrics kube.Object) (reduced *kube.ReducedMetrics, err error) {
	var subject string
	var containers []metricsv1beta1.ContainerMetrics
	switch m := metrics.(type) {
	case *kube.ReducedMetrics:
		return m, nil
	case *metricsv1beta1.NodeMetrics:
		reduced = &kube.ReducedMetrics{Timestamp: m.Timestamp, Window: m.Window.Duration}
		subject, containers = "node ", []metricsv1beta1.ContainerMetrics{{Usage: m.Usage}}
	case *metricsv1beta1.PodMetrics:
		reduced = &kube.ReducedMetrics{Timestamp: m.Timestamp, Window: m.Window.Duration}
		subject, containers, reduced.Namespace = "pod "+m.Namespace+"/", m.Containers, m.Namespace
	}
	reduced.Name = metrics.GetName()
	if len(containers) == 0 {
		containers = make([]metricsv1beta1.ContainerMetrics, 1)
	}
	for _, container := range containers {
		cpu, cpuErr := usageOf(container.Usage, corev1.ResourceCPU, resource.Nano)
		memory, memoryErr := usageOf(container.Usage, corev1.ResourceMemory, 0)
		usage := kube.ContainerUsage{Name: container.Name, CPUNanos: cpu, Memory: memory}
		reduced.Containers, err = append(reduced.Containers, usage), cmp.Or(err, cpuErr, memoryErr)
	}
	if err != nil {
		err = fmt.Errorf("the reading of %s%s %w", subject, reduced.Name, err)
	}
	return reduced, err
}

func usageOf(usage corev1.ResourceList, name corev1.ResourceName, scale resource.Scale) (int64, error) {
	quantity, isGiven := usage[name]
	switch {
	case !isGiven:
		return -1, fmt.Errorf("has no %s", name)
	case quantity.Sign() < 0:
		return -1, fmt.Errorf("has negative %s (%s)", name, quantity.String())
	}
	return amount.Scaled(quantity, scale), nil
}

// ReadingOf sums the containers of a reading that Reduce has accepted.
func ReadingOf(metrics *kube.ReducedMetrics) Reading {
	s := sample{At: kube.UnixSeconds(metrics.Timestamp)}
	for _, container := range metrics.Containers {
		s.cpuNanos, s.memory = amount.Add(s.cpuNanos, container.CPUNanos), amount.Add(s.memory, container.Memory)
	}
	return Reading{
		Namespace: metrics.Namespace, Name: metrics.Name, sample: s, fromAdapter: isAdapterWindow(metrics.Window),
	}
}

// isAdapterWindow tells the two servers apart. metrics-server measures its window to the millisecond, and scrapes at
// least once a minute by default. prometheus-adapter repeats one from its configuration, usually 3m or 5m.
func isAdapterWindow(window time.Duration) bool {
	return window > time.Minute && window%time.Minute == 0
}

// predates reports whether the sample is of an earlier object with the same name.
func (s sample) predates(created int64) bool { return s.At != 0 && s.At < created }

func (s sample) usage(resource amount.Resource, reported bool) amount.Optional {
	switch {
	case reported && resource == amount.CPU:
		return amount.Some(amount.Millicores(s.cpuNanos))
	case reported && resource == amount.Memory:
		return amount.Some(s.memory)
	}
	return amount.Optional{}
}

// ReplaceNodeReadings makes these the only node readings.
func (l *Ledger) ReplaceNodeReadings(readings []Reading) {
	l.books = nil
	for _, host := range l.nodes {
		host.metered, host.books = false, nil
	}
	for _, reading := range readings {
		host := l.nodes[reading.Name]
		if host != nil && host.node != nil && !reading.predates(host.node.Created) {
			host.sample, host.metered, host.fromAdapter = reading.sample, true, reading.fromAdapter
			l.oldestSample = min(l.oldestSample, reading.At)
		}
	}
}

// BeginPodReadings starts a poll. Its readings are booked one by one, so that a poll is never held in memory.
func (l *Ledger) BeginPodReadings() { l.poll++ }

// EndPodReadings drops the readings that the poll did not renew. Without it, as after a poll
// that failed, the pods that were not reached keep their last reading.
func (l *Ledger) EndPodReadings() {
	l.books = nil
	l.dropPodReadings(func(entry *podEntry) bool { return entry.poll != l.poll })
}

// PutPodReading books a reading of the present poll, unless its pod is unknown or newer than the reading.
func (l *Ledger) PutPodReading(reading Reading) {
	l.books = nil
	entry := l.findPod(reading.Namespace, reading.Name)
	if entry == nil || entry.boundTo == nil || reading.predates(entry.Created) {
		return
	}
	entry.poll, l.oldestSample = l.poll, min(l.oldestSample, reading.At)
	if entry.reported {
		l.renewSample(entry, reading.sample)
		return
	}
	l.book(entry, out)
	entry.sample, entry.reported = reading.sample, true
	l.book(entry, in)
}

// renewSample is booking a pod out and in again when only its usage changes, as it does for every pod at every poll.
func (l *Ledger) renewSample(entry *podEntry, renewed sample) {
	host := entry.boundTo
	host.renewSample(entry.sample, renewed)
	if host.pool != "" {
		l.holdings[holdingKeyOf(host.pool, entry)].renewSample(entry.sample, renewed)
	}
	entry.sample, host.books = renewed, nil
}

func (l *Ledger) dropPodReadings(drop func(*podEntry) bool) {
	for entry := range l.podEntries {
		if entry.reported && drop(entry) {
			l.book(entry, out)
			entry.reported = false
			l.book(entry, in)
		}
	}
}

// ExpireReadings drops the readings taken before cutoff. It is cheap while there are none.
func (l *Ledger) ExpireReadings(cutoff time.Time) {
	if l.oldestSample >= cutoff.Unix() {
		return
	}
	l.books, l.oldestSample = nil, math.MaxInt64
	expired := func(s sample) bool {
		if s.At >= cutoff.Unix() {
			l.oldestSample = min(l.oldestSample, s.At)
		}
		return s.At < cutoff.Unix()
	}
	for _, host := range l.nodes {
		if host.metered && expired(host.sample) {
			host.metered, host.books = false, nil
		}
		if host.stats != nil && expired(sample{At: host.stats.at}) {
			host.stats, host.books = nil, nil
		}
	}
	l.dropPodReadings(func(entry *podEntry) bool { return expired(entry.sample) })
}
