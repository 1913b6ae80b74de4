package diagnosis

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Pod is one of the node's pods.
type Pod struct {
	Namespace, Name string
	// Demands has cpu, memory and whatever else the pod asks for, in display order.
	Demands []Demand

	// Owner is the pod's workload, as in "Deployment/web", or empty if it has no controller.
	Owner string
	// OwnerUnknown marks a pod of which only the amounts are kept.
	OwnerUnknown bool
	Priority     int32
	// Critical marks a static or system-critical pod, which the kubelet never evicts.
	Critical bool
	// Memory and Disk are what the kubelet ranks the pod by.
	Memory, Disk Standing
}

// Standing is a pod's place in the order of eviction for one resource.
type Standing struct {
	Demand
	// Rank is from 1.
	Rank int
	// OverRequest is usage less the request. It is negative for a pod within its request.
	OverRequest amount.Optional
	// Hidden is the most that usage may leave out, in memory-backed volumes.
	Hidden int64
}

// podOf takes the most of the node's memory that no reading accounts for.
func podOf(books ledger.PodBooks, unaccounted int64) Pod {
	demands := demandsOf(books)
	standingIn := func(resource amount.Resource) Standing {
		demand := ledger.DemandOf(demands, resource)
		return Standing{Demand: demand, OverRequest: usageOverRequest(demand)}
	}
	pod := Pod{
		Namespace: books.Namespace,
		Name:      books.Name,
		Priority:  books.Priority,
		Critical:  books.Static || books.Priority >= systemCriticalPriority,
		Memory:    standingIn(amount.Memory),
		Disk:      standingIn(amount.EphemeralStorage),
	}
	if !books.WorkingSet.Known {
		pod.Memory.Hidden = min(books.HiddenMemory, unaccounted)
	}
	pod.Owner, pod.OwnerUnknown = ownerOf(books), books.Details == nil
	for _, demand := range demands {
		// Every pod takes exactly one of "pods", so it is not listed.
		if demand.Resource != amount.Pods {
			pod.Demands = append(pod.Demands, demand)
		}
	}
	return pod
}

// demandsOf prefers the kubelet's stats to PodMetrics, for they are what it evicts by.
func demandsOf(books ledger.PodBooks) []ledger.Demand {
	demands := books.Demands()
	setUsage := func(resource amount.Resource, usage amount.Optional) {
		if !usage.Known {
			return
		}
		at, found := slices.BinarySearchFunc(demands, resource, func(d ledger.Demand, r amount.Resource) int {
			return d.Resource.Compare(r)
		})
		if !found {
			demands = slices.Insert(demands, at, ledger.DemandOf(nil, resource))
		}
		demands[at].Usage = usage
	}
	setUsage(amount.Memory, books.WorkingSet)
	setUsage(amount.EphemeralStorage, books.DiskUsage)
	return demands
}

func ownerOf(books ledger.PodBooks) string {
	if books.Details == nil {
		return ""
	}
	owner := books.Details.Workload()
	if owner.Kind == "" {
		return ""
	}
	return owner.Kind + "/" + owner.Name
}

func usageOverRequest(demand ledger.Demand) amount.Optional {
	if !demand.Usage.Known {
		return amount.Optional{}
	}
	return amount.Some(demand.Usage.Value - demand.Requested.Value)
}
