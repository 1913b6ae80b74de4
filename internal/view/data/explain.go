package data

import (
	"encoding/json"
	"io"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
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
	Over100     []overageObject    `json:"over100"`
	Resources   []explainResource  `json:"resources"`
	Reservation explainReservation `json:"reservation"`
	Cost        *explainCost       `json:"cost,omitempty"`
	Pods        []explainPod       `json:"pods"`

	// These are of a node that is not ordinary.
	Virtual     bool                            `json:"virtual,omitempty"`
	Fargate     bool                            `json:"fargate,omitempty"`
	Provisioned map[amount.Resource]json.Number `json:"provisioned,omitempty"`
	Claimed     map[amount.Resource]int64       `json:"claimed,omitempty"`
}

// dangerObject is a node's verdict, as both explain and report write it.
type dangerObject struct {
	Level                 string                   `json:"level"`
	Causes                []string                 `json:"causes"`
	EvictionHeadroomBytes json.Number              `json:"evictionHeadroomBytes,omitempty"`
	EvictionHeadroomBound string                   `json:"evictionHeadroomBound,omitempty"`
	Signals               []diagnosis.SignalMargin `json:"signals,omitempty"`
}

func dangerObjectOf(danger *diagnosis.Danger) dangerObject {
	return dangerObject{
		Level:                 string(danger.Level),
		Causes:                mapped(danger.Causes(), asString),
		EvictionHeadroomBytes: number(amount.Memory, danger.Headroom.Optional),
		EvictionHeadroomBound: string(danger.Headroom.Bound),
		Signals:               danger.Signals,
	}
}

func asString[T ~string](value T) string { return string(value) }

// overageObject has no resource where it stands within one.
type overageObject struct {
	Resource amount.Resource   `json:"resource,omitempty"`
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
	MemoryUsageBound string            `json:"memoryUsageBound,omitempty"`
	DiskRank         int               `json:"diskRank,omitempty"`
}

// WriteExplainJSON writes one object for the node. An empty list is written as [], never as null.
func WriteExplainJSON(w io.Writer, result *diagnosis.Result) error {
	document := explainDocument{
		Origin:    result.Origin,
		Node:      result.Name,
		Pool:      result.Pool,
		State:     result.State().String(),
		Danger:    dangerObjectOf(&result.Danger),
		Over100:   mapped(result.Over100, func(o diagnosis.Overage) overageObject { return overageObject(o.Overage) }),
		Resources: mapped(result.Accounts, explainResourceOf),
		Reservation: explainReservation{
			State:  result.Reservation.State.String(),
			Source: result.Reservation.Source.String(),
			Policy: result.Reservation.Policy,
			Rule:   result.Reservation.Rule,
		},
		Cost:        explainCostOf(result),
		Pods:        mapped(result.Pods, explainPodOf),
		Virtual:     result.Virtual,
		Fargate:     result.Fargate,
		Provisioned: map[amount.Resource]json.Number{},
		Claimed:     map[amount.Resource]int64{},
	}
	for _, size := range result.Provisioned {
		document.Provisioned[size.Resource] = number(size.Resource, amount.Some(size.Amount))
	}
	for _, account := range result.Accounts {
		if account.Claimed > 0 {
			document.Claimed[account.Resource] = account.Claimed
		}
	}
	return WriteJSON(w, document)
}

func explainResourceOf(account diagnosis.Account) explainResource {
	out := explainResource{
		resourceFigures:    figuresOf(&breakdown.Line{Account: account, OfNodes: true}),
		DaemonSetRequested: number(account.Resource, account.DaemonSets),
		SystemUsage:        number(account.Resource, account.SystemUsage),
	}
	if account.Reserved.Known {
		known := func(value int64) json.Number { return number(account.Resource, amount.Some(value)) }
		out.ReservedParts = &reservedParts{
			Kube:        known(account.Parts[diagnosis.Kube]),
			System:      known(account.Parts[diagnosis.System]),
			Eviction:    known(account.Parts[diagnosis.Eviction]),
			HugePages:   known(account.Parts[diagnosis.HugePages]),
			Unexplained: known(account.Parts[diagnosis.Unexplained]),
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
		out.MemoryUsageBound = string(diagnosis.AtLeast)
	}
	for i, demand := range pod.Demands {
		out.Resources[i] = figuresOf(&breakdown.Line{Account: diagnosis.Account{Demand: demand}})
	}
	return out
}
