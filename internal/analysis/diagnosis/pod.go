package diagnosis

import (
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
	// Rank is the pod's place in the order of eviction, from 1.
	Rank int
	// MemoryOverRequest is Memory's usage less its request. It is negative for a pod within its request.
	Memory            Demand
	MemoryOverRequest amount.Optional
}

// Demand is what a pod asks for and uses of one resource. A Limit of 0 means that it has none.
type Demand struct {
	Resource                amount.Resource
	Requested, Limit, Usage amount.Optional
}

func podOf(books ledger.PodBooks) Pod {
	demands := books.Demands()
	memory := ledger.DemandOf(demands, amount.Memory)
	pod := Pod{
		Namespace:         books.Namespace,
		Name:              books.Name,
		Priority:          books.Priority,
		Critical:          books.Static || books.Priority >= systemCriticalPriority,
		Memory:            demandOf(memory),
		MemoryOverRequest: usageOverRequest(memory),
	}
	pod.Owner, pod.OwnerUnknown = ownerOf(books), books.Details == nil
	for _, demand := range demands {
		// Every pod takes exactly one of "pods", so it is not listed.
		if demand.Resource != amount.Pods {
			pod.Demands = append(pod.Demands, demandOf(demand))
		}
	}
	return pod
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

func demandOf(demand ledger.Demand) Demand {
	return Demand{Resource: demand.Resource, Requested: demand.Requested, Limit: demand.Limit, Usage: demand.Usage}
}
