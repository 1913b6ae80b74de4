package reservation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// KubeletConfig is the part of a kubelet's configuration that decides
// allocatable and eviction, as its /configz endpoint spells it. Other keys are
// ignored, and an absent one is 0.
type KubeletConfig struct {
	KubeReserved       map[string]string `json:"kubeReserved"`
	SystemReserved     map[string]string `json:"systemReserved"`
	EvictionHard       map[string]string `json:"evictionHard"`
	EvictionSoft       map[string]string `json:"evictionSoft,omitempty"`
	ReservedSystemCPUs string            `json:"reservedSystemCPUs"`
}

// KubeletSettings is a validated [KubeletConfig]. Values can be compared with ==.
type KubeletSettings struct {
	kube, system Amounts
	// hard and soft are in the order of signals.
	hard, soft [len(signals)]threshold
}

// Signal is a figure for which a kubelet evicts pods.
type Signal string

// The signals, as a kubelet's configuration spells them.
const (
	MemoryAvailable   Signal = "memory.available"
	NodeFsAvailable   Signal = "nodefs.available"
	NodeFsInodesFree  Signal = "nodefs.inodesFree"
	ImageFsAvailable  Signal = "imagefs.available"
	ImageFsInodesFree Signal = "imagefs.inodesFree"
	PIDAvailable      Signal = "pid.available"
)

var signals = [...]Signal{
	MemoryAvailable, NodeFsAvailable, NodeFsInodesFree, ImageFsAvailable, ImageFsInodesFree, PIDAvailable,
}

// Thresholds gives the amounts under which the kubelet evicts pods, at once
// and after a grace period, where there is this much in all. One that is not set is 0.
func (s *KubeletSettings) Thresholds(signal Signal, capacity int64) (hard, soft int64) {
	at := slices.Index(signals[:], signal)
	if at < 0 {
		return 0, 0
	}
	return s.hard[at].of(capacity), s.soft[at].of(capacity)
}

// ParseKubeletConfig validates config. Its error is a [*FieldError].
func ParseKubeletConfig(config KubeletConfig) (*KubeletSettings, error) {
	var f fieldParser
	reserved := func(field string, values map[string]string) Amounts {
		return Amounts{
			CPUMillis:    f.amount(field+".cpu", values["cpu"], parseMillis),
			MemoryBytes:  f.amount(field+".memory", values["memory"], parseBytes),
			StorageBytes: f.amount(field+".ephemeral-storage", values["ephemeral-storage"], parseBytes),
		}
	}
	settings := &KubeletSettings{
		kube:   reserved("kubeReserved", config.KubeReserved),
		system: reserved("systemReserved", config.SystemReserved),
	}
	for i, signal := range signals {
		name := string(signal)
		settings.hard[i] = f.threshold("evictionHard."+name, config.EvictionHard[name], threshold{}, parseBytes)
		settings.soft[i] = f.threshold("evictionSoft."+name, config.EvictionSoft[name], threshold{}, parseBytes)
	}
	// A CPU set replaces both CPU reservations.
	if cpus := f.amount("reservedSystemCPUs", config.ReservedSystemCPUs, countCPUs); cpus > 0 {
		settings.kube.CPUMillis, settings.system.CPUMillis = 0, cpus*core
	}
	if f.err != nil {
		return nil, f.err
	}
	return settings, nil
}

func (s *KubeletSettings) split(capacity Amounts) split {
	var hard Amounts
	hard.MemoryBytes, _ = s.Thresholds(MemoryAvailable, capacity.MemoryBytes)
	hard.StorageBytes, _ = s.Thresholds(NodeFsAvailable, capacity.StorageBytes)
	return split{kube: s.kube, system: s.system, eviction: hard}
}

// countCPUs sizes a set such as "0-1,8" without listing its members, which may overlap.
func countCPUs(set string) (int64, error) {
	type span struct{ first, last int64 }
	var spans []span
	for item := range strings.SplitSeq(set, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseInt(from, 10, 32)
		last, errLast := strconv.ParseInt(to, 10, 32)
		if errFirst != nil || errLast != nil || last < first {
			return 0, fmt.Errorf("%.40q is not a CPU set such as 0-1,8", set)
		}
		spans = append(spans, span{first, last})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	var count, next int64
	for _, s := range spans {
		count += max(s.last+1-max(s.first, next), 0)
		next = max(next, s.last+1)
	}
	return count, nil
}
