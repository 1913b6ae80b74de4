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
}

// Demand is what a pod asks for and uses of one resource. A Limit of 0 means that it has none.
type Demand struct {
	Resource                amount.Resource
	Requested, Limit, Usage amount.Optional
}

func podOf(books ledger.PodBooks) Pod {
	pod := Pod{Namespace: books.Namespace, Name: books.Name}
	for _, demand := range books.Demands() {
		// Every pod takes exactly one of "pods", so it is not listed.
		if demand.Resource != amount.Pods {
			pod.Demands = append(pod.Demands, demandOf(demand))
		}
	}
	return pod
}

func demandOf(demand ledger.Demand) Demand {
	return Demand{Resource: demand.Resource, Requested: demand.Requested, Limit: demand.Limit, Usage: demand.Usage}
}
