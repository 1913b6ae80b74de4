package data

import (
	"encoding/json"
	"io"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

type rightsizeDocument struct {
	origin.Origin
	WindowSeconds  int64              `json:"windowSeconds"`
	HistorySeconds int64              `json:"historySeconds"`
	Caveats        []rightsize.Caveat `json:"caveats"`
	Workloads      []advisedWorkload  `json:"workloads"`
	Frees          freed              `json:"frees"`
}

type advisedWorkload struct {
	Namespace  string             `json:"namespace"`
	Kind       string             `json:"kind"`
	Name       string             `json:"name"`
	Pods       int                `json:"pods"`
	OwnedBy    workloadOwner      `json:"ownedBy,omitzero"`
	Containers []advisedContainer `json:"containers"`
	BlockedBy  []adviceBlock      `json:"blockedBy,omitempty"`
	Error      string             `json:"error,omitempty"`
}

type workloadOwner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type adviceBlock struct {
	Reason rightsize.BlockReason `json:"reason"`
	Detail string                `json:"detail"`
}

type advisedContainer struct {
	Name     string         `json:"name"`
	Sidecar  bool           `json:"sidecar,omitempty"`
	Injected bool           `json:"injected,omitempty"`
	CPU      advisedRequest `json:"cpu"`
	Memory   advisedRequest `json:"memory"`
}

type advisedRequest struct {
	Requested        json.Number      `json:"requested"`
	Recommended      json.Number      `json:"recommended,omitempty"`
	Reason           rightsize.Reason `json:"reason"`
	Limit            json.Number      `json:"limit,omitempty"`
	RecommendedLimit json.Number      `json:"recommendedLimit,omitempty"`
	Usage            json.Number      `json:"usage,omitempty"`
	PodMemory        int64            `json:"podMemory,omitempty"`
	HistorySeconds   int64            `json:"historySeconds"`
	HPA              string           `json:"hpa,omitempty"`
	OOMKilled        bool             `json:"oomKilled,omitempty"`
}

// WriteRightsizeJSON writes the advice as one document.
func WriteRightsizeJSON(w io.Writer, answer *rightsize.Answer) error {
	document := rightsizeDocument{
		Origin: answer.Origin, Caveats: append([]rightsize.Caveat{}, answer.Caveats...),
		WindowSeconds: int64(answer.Window.Seconds()), HistorySeconds: int64(answer.Longest.Seconds()),
		Workloads: make([]advisedWorkload, len(answer.Workloads)), Frees: freedOf(answer.Savings),
	}
	for i, workload := range answer.Workloads {
		document.Workloads[i] = advisedWorkloadOf(workload)
	}
	return WriteJSON(w, document)
}

func advisedWorkloadOf(w *rightsize.Workload) advisedWorkload {
	result := advisedWorkload{
		Namespace: w.Namespace, Kind: w.Kind, Name: w.Name, Pods: w.Pods, Containers: []advisedContainer{},
		OwnedBy: workloadOwner(w.OwnedBy),
	}
	for _, c := range w.Containers {
		result.Containers = append(result.Containers, advisedContainer{
			Name: c.Name, Sidecar: c.Sidecar, Injected: c.Injected,
			CPU: advisedRequestOf(c.CPU), Memory: advisedRequestOf(c.Memory),
		})
	}
	for _, block := range w.BlockedBy {
		result.BlockedBy = append(result.BlockedBy, adviceBlock{block.Reason, words.Detail(block.Detail)})
	}
	if w.Err != nil {
		result.Error = w.Err.Error()
	}
	return result
}

func advisedRequestOf(a rightsize.Advice) advisedRequest {
	newLimit := amount.Optional{Value: a.RecommendedLimit, Known: a.RecommendedLimit != a.Limit}
	return advisedRequest{
		Requested: number(a.Resource, amount.Some(a.Requested)), Recommended: number(a.Resource, a.Recommended),
		Limit: number(a.Resource, amount.Optional{Value: a.Limit, Known: a.Limit > 0}),
		Usage: number(a.Resource, a.Usage), HistorySeconds: int64(a.History.Seconds()),
		RecommendedLimit: number(a.Resource, newLimit),
		PodMemory:        a.PodMemory, Reason: a.Reason, HPA: a.Autoscaler, OOMKilled: a.OOMKilled,
	}
}

// freed is negative where the advice needs more than it gives back.
type freed struct {
	CPU    json.Number `json:"cpu"`
	Memory json.Number `json:"memory"`
	*freedNodes
}

type freedNodes struct {
	Nodes          int              `json:"nodes"`
	SavingPerHour  *float64         `json:"savingPerHour,omitempty"`
	Currency       string           `json:"currency,omitempty"`
	UnpricedNodes  int64            `json:"unpricedNodes,omitempty"`
	Tightest       *shrink.Tightest `json:"tightest,omitempty"`
	Removable      []string         `json:"removable"`
	RemovableToday []string         `json:"removableToday"`
	UnplacedPods   int              `json:"unplacedPods"`
}

func freedOf(savings rightsize.Savings) freed {
	result := freed{
		CPU:    number(amount.CPU, amount.Some(savings.CPU.Freed())),
		Memory: number(amount.Memory, amount.Some(savings.Memory.Freed())),
	}
	if nodes := savings.Nodes; nodes != nil {
		result.freedNodes = &freedNodes{
			Nodes: nodes.Freed(), Currency: nodes.Advised.Currency, UnpricedNodes: nodes.UnpricedNodes(),
			Removable: nodes.Advised.Removable, RemovableToday: nodes.Today.Removable,
			UnplacedPods: nodes.Advised.Unplaced, Tightest: nodes.Advised.Tightest,
		}
		if saving, isKnown := nodes.Saving(); isKnown {
			result.SavingPerHour = new(saving.Float())
		}
	}
	return result
}
