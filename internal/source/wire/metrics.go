package wire

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The numbers of the fields of PodMetrics, ContainerMetrics and ObjectMeta. NodeMetrics has usage for containers.
const (
	metricsMeta, metricsTimestamp, metricsWindow, metricsContainers = 1, 2, 3, 4
	containerName, containerUsage                                   = 1, 2
	metaName, metaNamespace                                         = 1, 3
)

// unread is a container of which nothing has been read yet.
var unread = kube.ContainerUsage{CPUNanos: -1, Memory: -1}

// PodMetrics reads the protobuf of a pod's usage. No two are alike, so there is no shape to look up.
// It declines all but a reading as metrics-server writes it: whole amounts of cpu and memory for each container.
func (r *Reader) PodMetrics(data []byte) (metrics *kube.ReducedMetrics, ok bool) {
	r.metrics.Containers = r.metrics.Containers[:0]
	return &r.metrics, r.readMetrics(data, r.readContainer)
}

// NodeMetrics is PodMetrics for a node.
func (r *Reader) NodeMetrics(data []byte) (metrics *kube.ReducedMetrics, ok bool) {
	m := &r.metrics
	m.Containers = append(m.Containers[:0], unread)
	return m, r.readMetrics(data, func(entry []byte) bool { return readUsage(entry, &m.Containers[0]) })
}

func (r *Reader) readMetrics(data []byte, readLastField func([]byte) bool) bool {
	m := &r.metrics
	m.Namespace, m.Name, m.NameBytes, m.Timestamp.Time, m.Window = "", "", nil, time.Time{}, 0
	c, ok := cursor{rest: data}, true
	for ok && c.next() {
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
			ok = readLastField(c.bytes())
		}
	}
	isUnsound := func(usage kube.ContainerUsage) bool { return usage.CPUNanos < 0 || usage.Memory < 0 }
	return ok && !c.broken && len(m.Containers) > 0 && !slices.ContainsFunc(m.Containers, isUnsound)
}

func (r *Reader) readMetricsName(meta []byte) bool {
	c := cursor{rest: meta}
	for c.next() {
		switch c.number {
		case metaName:
			r.metrics.NameBytes = c.bytes()
		case metaNamespace:
			r.metrics.Namespace = r.word(c.bytes())
		}
	}
	return !c.broken
}

func (r *Reader) readContainer(data []byte) bool {
	usage, ok := unread, true
	c := cursor{rest: data}
	for ok && c.next() {
		switch c.number {
		case containerName:
			usage.Name = r.word(c.bytes())
		case containerUsage:
			ok = readUsage(c.bytes(), &usage)
		}
	}
	r.metrics.Containers = append(r.metrics.Containers, usage)
	return ok && !c.broken
}

// readUsage reads one entry of a ResourceList.
func readUsage(entry []byte, usage *kube.ContainerUsage) bool {
	resource, quantity, isEntry := pair(entry)
	text, isQuantity := only(quantity)
	switch string(resource) {
	case "cpu":
		usage.CPUNanos = wholeAmount(text, nanocoresIn)
	case "memory":
		usage.Memory = wholeAmount(text, bytesIn)
	}
	return isEntry && isQuantity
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
