package ledger

import (
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// nodeStats is what a node's kubelet measured.
type nodeStats struct {
	at int64 // Unix seconds
	// memory and podsMemory are the working sets of the machine, and of the cgroup of all the pods.
	memory, podsMemory amount.Optional
	// The kubelet's own filesystem, that of the images, and that of the containers' writable layers.
	nodeFs, imageFs, containerFs filesystem
	pids                         supply
	pods                         []podStats
}

type filesystem struct{ space, inodes supply }

// supply is how much of something is available. It is zero if that was not measured.
type supply struct{ available, capacity int64 }

type podStats struct {
	pod          *podEntry
	memory, disk amount.Optional
}

// SetStats books what a node's kubelet measured at a Unix time, or forgets it if stats is nil.
func (l *Ledger) SetStats(node string, stats *kube.KubeletStats, at int64) {
	entry := l.nodes[node]
	if entry == nil || entry.node == nil {
		return
	}
	l.books, entry.books, entry.stats = nil, nil, nil
	if stats == nil || (sample{At: at}).predates(entry.node.Created) {
		return
	}
	from := &stats.Node
	entry.stats = &nodeStats{
		at: at, memory: measured(from.Memory.WorkingSetBytes), pods: make([]podStats, 0, len(entry.boundPods)),
		nodeFs:      filesystemOf(from.Fs),
		imageFs:     filesystemOf(from.Runtime.ImageFs),
		containerFs: filesystemOf(from.Runtime.ContainerFs),
	}
	l.oldestSample = min(l.oldestSample, at)
	if most, used := measured(from.Rlimit.MaxPID), measured(from.Rlimit.Processes); most.Known && used.Known {
		entry.stats.pids = supply{available: most.Value - used.Value, capacity: most.Value}
	}
	for _, cgroup := range from.SystemContainers {
		if cgroup.Name == "pods" {
			entry.stats.podsMemory = measured(cgroup.Memory.WorkingSetBytes)
		}
	}
	for _, pod := range stats.Pods {
		if booked := l.findPod(pod.PodRef.Namespace, pod.PodRef.Name); booked != nil && booked.boundTo == entry {
			entry.stats.pods = append(entry.stats.pods, podStats{
				pod: booked, memory: measured(pod.Memory.WorkingSetBytes),
				disk: measured(pod.EphemeralStorage.UsedBytes),
			})
		}
	}
}

func measured(figure *uint64) amount.Optional {
	if figure == nil {
		return amount.Optional{}
	}
	return amount.Some(int64(min(*figure, math.MaxInt64)))
}

func filesystemOf(stats kube.FsStats) filesystem {
	supplyOf := func(available, capacity *uint64) supply {
		if available == nil || capacity == nil {
			return supply{}
		}
		return supply{available: measured(available).Value, capacity: measured(capacity).Value}
	}
	return filesystem{
		space:  supplyOf(stats.AvailableBytes, stats.CapacityBytes),
		inodes: supplyOf(stats.InodesFree, stats.Inodes),
	}
}

// statsOf is zero unless the pod's kubelet measured it.
func statsOf(pod *podEntry) podStats {
	if pod.boundTo != nil && pod.boundTo.stats != nil {
		for _, stats := range pod.boundTo.stats.pods {
			if stats.pod == pod {
				return stats
			}
		}
	}
	return podStats{}
}
