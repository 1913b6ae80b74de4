package wire

import (
	"math"
	"math/bits"
	"time"

	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The numbers of the fields of PodMetrics, ContainerMetrics and ObjectMeta.
const (
	metricsMeta, metricsTimestamp, metricsWindow, metricsContainers = 1, 2, 3, 4
	containerName, containerUsage                                   = 1, 2
	metaName, metaNamespace                                         = 1, 3
)

// metrics-server copies each node's labels into its reading.
var nodeMetricsMessage = compile[metricsv1beta1.NodeMetrics](rules{within: map[string]rules{
	"metadata": {skip: "labels annotations creationTimestamp"},
}})

// NodeMetrics reads the protobuf of a node's usage, less its labels.
func (r *Reader) NodeMetrics(data []byte) (metrics *metricsv1beta1.NodeMetrics, ok bool) {
	r.reset()
	_, isWhole := r.pruneProtobuf(nodeMetricsMessage, data)
	metrics = &metricsv1beta1.NodeMetrics{}
	return metrics, isWhole && metrics.Unmarshal(r.kept) == nil
}

// PodMetrics reads the protobuf of a pod's usage. No two are alike, so there is no shape to look up.
// It declines all but a reading as metrics-server writes it: whole amounts of cpu and memory for each container.
func (r *Reader) PodMetrics(data []byte) (metrics *kube.ReducedPodMetrics, ok bool) {
	m := &r.metrics
	m.Namespace, m.Name, m.Timestamp.Time, m.Window, m.Containers = "", "", time.Time{}, 0, m.Containers[:0]
	c := cursor{rest: data}
	for ok = true; ok && c.next(); {
		switch c.number {
		case metricsMeta:
			ok = r.readMetricsName(c.bytes())
		case metricsTimestamp:
			m.Timestamp, ok = timeOf(c.bytes())
		case metricsWindow:
			var nanoseconds int64
			nanoseconds, ok = firstVarint(c.bytes())
			m.Window, ok = time.Duration(nanoseconds), ok && m.Window == 0
		case metricsContainers:
			ok = r.readContainer(c.bytes())
		}
	}
	return m, ok && !c.broken && len(m.Containers) > 0
}

func (r *Reader) readMetricsName(meta []byte) bool {
	c := cursor{rest: meta}
	for c.next() {
		switch c.number {
		case metaName:
			r.metrics.Name = string(c.bytes())
		case metaNamespace:
			r.metrics.Namespace = r.word(c.bytes())
		}
	}
	return !c.broken
}

func (r *Reader) readContainer(data []byte) bool {
	usage := kube.ContainerUsage{CPUNanos: -1, Memory: -1}
	c := cursor{rest: data}
	for c.next() {
		switch c.number {
		case containerName:
			usage.Name = r.word(c.bytes())
		case containerUsage:
			resource, quantity, isEntry := pair(c.bytes())
			text, isQuantity := only(quantity)
			switch {
			case !isEntry || !isQuantity:
				return false
			case string(resource) == "cpu":
				usage.CPUNanos = wholeAmount(text, nanocoresIn)
			case string(resource) == "memory":
				usage.Memory = wholeAmount(text, bytesIn)
			}
		}
	}
	r.metrics.Containers = append(r.metrics.Containers, usage)
	return !c.broken && usage.CPUNanos >= 0 && usage.Memory >= 0
}

// wholeAmount reads digits and a suffix. It is -1 for any other quantity, and for one that is too large.
func wholeAmount(text []byte, unit func(suffix []byte) uint64) int64 {
	const maxDigits = 18
	var number uint64
	digits := 0
	for ; digits < len(text) && '0' <= text[digits] && text[digits] <= '9'; digits++ {
		number = number*10 + uint64(text[digits]-'0')
	}
	factor := unit(text[digits:])
	overflow, amount := bits.Mul64(number, factor)
	if digits == 0 || digits > maxDigits || factor == 0 || overflow > 0 || amount > math.MaxInt64 {
		return -1
	}
	return int64(amount)
}

func nanocoresIn(suffix []byte) uint64 {
	switch string(suffix) {
	case "n":
		return 1
	case "u":
		return 1e3
	case "m":
		return 1e6
	case "":
		return 1e9
	}
	return 0
}

func bytesIn(suffix []byte) uint64 {
	switch string(suffix) {
	case "":
		return 1
	case "Ki":
		return 1 << 10
	case "Mi":
		return 1 << 20
	case "Gi":
		return 1 << 30
	}
	return 0
}
