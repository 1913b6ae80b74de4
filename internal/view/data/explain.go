package data

import (
	"encoding/json"
	"io"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

type explainDocument struct {
	origin.Origin
	Node        string             `json:"node"`
	Pool        string             `json:"pool"`
	State       string             `json:"state"`
	Danger      dangerObject       `json:"danger"`
	Over100     []explainOverage   `json:"over100"`
	Resources   []explainResource  `json:"resources"`
	Reservation explainReservation `json:"reservation"`
	Cost        *explainCost       `json:"cost,omitempty"`
	Pods        []explainPod       `json:"pods"`
	explainPeculiarities
}

// dangerObject is a node's verdict, as both explain and report write it.
type dangerObject struct {
	Level                 diagnosis.Level   `json:"level"`
	Causes                []diagnosis.Cause `json:"causes"`
	EvictionHeadroomBytes json.Number       `json:"evictionHeadroomBytes,omitempty"`
	EvictionHeadroomBound diagnosis.Bound   `json:"evictionHeadroomBound,omitempty"`
	Signals               []signalObject    `json:"signals,omitempty"`
}

// signalObject is in bytes, inodes or PIDs, as its cause says.
type signalObject struct {
	Cause            diagnosis.Cause `json:"cause"`
	Signal           string          `json:"signal"`
	Available        int64           `json:"available"`
	Capacity         int64           `json:"capacity"`
	Threshold        int64           `json:"threshold"`
	ThresholdAssumed bool            `json:"thresholdAssumed,omitempty"`
}

func dangerObjectOf(danger *diagnosis.Danger) dangerObject {
	var signals []signalObject
	for _, m := range danger.Signals {
		signals = append(signals, signalObject{
			Cause: m.Cause, Signal: string(m.Signal),
			Available: m.Available, Capacity: m.Capacity, Threshold: m.Threshold, ThresholdAssumed: m.Assumed,
		})
	}
	return dangerObject{
		Signals:               signals,
		Level:                 danger.Level,
		Causes:                append([]diagnosis.Cause{}, danger.Causes()...),
		EvictionHeadroomBytes: number(amount.Memory, danger.Headroom.Optional),
		EvictionHeadroomBound: danger.Headroom.Bound,
	}
}

type explainOverage struct {
	Resource amount.Resource   `json:"resource"`
	Measure  diagnosis.Measure `json:"measure"`
	Reason   diagnosis.Reason  `json:"reason"`
}

type explainResource struct {
	resourceFigures
	ReservedParts      *reservedParts `json:"reservedParts,omitempty"`
	DaemonSetRequested json.Number    `json:"daemonSetRequested,omitempty"`
	SystemUsage        json.Number    `json:"systemUsage,omitempty"`
}

// reservedParts is spelt like the values of the metrics' "part" label.
type reservedParts struct {
	Kube        json.Number `json:"kube"`
	System      json.Number `json:"system"`
	Eviction    json.Number `json:"eviction"`
	HugePages   json.Number `json:"hugepages"`
	Unexplained json.Number `json:"unexplained"`
}

type explainReservation struct {
	State  string `json:"state"`
	Source string `json:"source"`
	Policy string `json:"policy,omitempty"`
	Rule   string `json:"rule,omitempty"`
}

type explainPod struct {
	Namespace        string            `json:"namespace"`
	Pod              string            `json:"pod"`
	Owner            string            `json:"owner,omitempty"`
	Critical         bool              `json:"critical,omitempty"`
	Resources        []resourceFigures `json:"resources"`
	MemoryUsageBound diagnosis.Bound   `json:"memoryUsageBound,omitempty"`
	DiskRank         int               `json:"diskRank,omitempty"`
}

// WriteExplainJSON writes one object for the node. An empty list is written as [], never as null.
func WriteExplainJSON(w io.Writer, result *diagnosis.Result) error {
	document := explainDocument{
		Origin:    result.Origin,
		Node:      result.Node,
		Pool:      result.Pool,
		State:     result.State.String(),
		Danger:    dangerObjectOf(&result.Danger),
		Over100:   make([]explainOverage, len(result.Over100)),
		Resources: make([]explainResource, len(result.Resources)),
		Reservation: explainReservation{
			State:  result.Reservation.State.String(),
			Source: result.Reservation.Source.String(),
			Policy: result.Reservation.Policy,
			Rule:   result.Reservation.Rule,
		},
		Cost: explainCostOf(result.Cost),
		Pods: make([]explainPod, len(result.Pods)),
	}
	for i, overage := range result.Over100 {
		document.Over100[i] = explainOverage{
			Resource: overage.Resource.Name,
			Measure:  overage.Figure.Measure,
			Reason:   overage.Reason,
		}
	}
	for i := range result.Resources {
		document.Resources[i] = explainResourceOf(&result.Resources[i])
	}
	for i, pod := range result.Pods {
		document.Pods[i] = explainPodOf(pod)
	}
	document.explainPeculiarities = explainPeculiaritiesOf(result.Peculiarities)
	return WriteJSON(w, document)
}

func explainResourceOf(resource *diagnosis.Resource) explainResource {
	name := resource.Name
	known := func(value int64) json.Number { return number(name, amount.Some(value)) }
	out := explainResource{
		resourceFigures: resourceFigures{
			Resource:       name,
			Unit:           name.Unit(),
			Capacity:       known(resource.Capacity),
			Allocatable:    known(resource.Allocatable),
			Reserved:       number(name, resource.Reserved),
			Requested:      number(name, resource.Requested.Amount),
			Limit:          number(name, resource.Limit.Amount),
			Usage:          number(name, resource.Usage.Amount),
			PodUsage:       number(name, resource.PodUsage),
			Free:           number(name, resource.Free),
			RequestedRatio: ratio(resource.Requested.OfAllocatable),
			LimitRatio:     ratio(resource.Limit.OfAllocatable),
			UsageRatio:     ratio(resource.Usage.OfAllocatable),
		},
		DaemonSetRequested: number(name, resource.DaemonSets),
		SystemUsage:        number(name, resource.SystemUsage),
	}
	if resource.Reserved.Known {
		parts := resource.ReservedParts
		out.ReservedParts = &reservedParts{
			Kube:        known(parts.Kube),
			System:      known(parts.System),
			Eviction:    known(parts.Eviction),
			HugePages:   known(parts.HugePages),
			Unexplained: known(parts.Unexplained),
		}
	}
	return out
}

func explainPodOf(pod diagnosis.Pod) explainPod {
	out := explainPod{
		Namespace: pod.Namespace,
		Pod:       pod.Name,
		Owner:     pod.Owner,
		Critical:  pod.Critical,
		Resources: make([]resourceFigures, len(pod.Demands)),
		DiskRank:  pod.Disk.Rank,
	}
	if pod.Memory.Hidden > 0 {
		out.MemoryUsageBound = diagnosis.AtLeast
	}
	for i, demand := range pod.Demands {
		out.Resources[i] = resourceFigures{
			Resource:  demand.Resource,
			Unit:      demand.Resource.Unit(),
			Requested: number(demand.Resource, demand.Requested),
			Limit:     number(demand.Resource, demand.Limit),
			Usage:     number(demand.Resource, demand.Usage),
		}
	}
	return out
}
