package data

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// reportHead is the fields of a report that come before its rows.
type reportHead struct {
	origin.Origin
	By                  breakdown.Grouping   `json:"by"`
	Basis               breakdown.Basis      `json:"basis"`
	UnmatchedNamespaces []string             `json:"unmatchedNamespaces,omitempty"`
	UnmatchedKeys       []breakdown.Grouping `json:"unmatchedKeys,omitempty"`
	NamespacesUnread    bool                 `json:"namespacesUnread,omitempty"`
	Currency            string               `json:"currency,omitempty"`
	Devices             []deviceTotal        `json:"devices,omitempty"`
	Since               *origin.Origin       `json:"since,omitempty"`
}

type deviceTotal struct {
	Node      string `json:"node,omitempty"`
	Pool      string `json:"pool,omitempty"`
	Driver    string `json:"driver"`
	Devices   int64  `json:"devices"`
	Allocated *int64 `json:"allocated,omitempty"`
}

type reportRow struct {
	Namespace             string                          `json:"namespace,omitempty"`
	Kind                  string                          `json:"kind,omitempty"`
	Workload              string                          `json:"workload,omitempty"`
	Pod                   string                          `json:"pod,omitempty"`
	Container             string                          `json:"container,omitempty"`
	Node                  string                          `json:"node,omitempty"`
	Pool                  string                          `json:"pool,omitempty"`
	Group                 map[breakdown.Grouping]string   `json:"group,omitempty"`
	Nodes                 *int64                          `json:"nodes,omitempty"`
	CordonedNodes         int64                           `json:"cordonedNodes,omitempty"`
	NotReadyNodes         int64                           `json:"notReadyNodes,omitempty"`
	FargateNodes          int64                           `json:"fargateNodes,omitempty"`
	AddableNodes          json.Number                     `json:"addableNodes,omitempty"`
	Ceiling               map[amount.Resource]json.Number `json:"ceiling,omitempty"`
	Virtual               bool                            `json:"virtual,omitempty"`
	Fargate               bool                            `json:"fargate,omitempty"`
	State                 string                          `json:"state,omitempty"`
	Pressure              []string                        `json:"pressure,omitempty"`
	EvictionHeadroomBytes json.Number                     `json:"evictionHeadroomBytes,omitempty"`
	Danger                *dangerObject                   `json:"danger,omitempty"`
	NodesByDanger         *dangerCounts                   `json:"nodesByDanger,omitempty"`
	Labels                map[string]string               `json:"labels,omitempty"`
	CostPerHour           json.Number                     `json:"costPerHour,omitempty"`
	CostParts             map[string]json.Number          `json:"costParts,omitempty"`
	UnpricedNodes         int64                           `json:"unpricedNodes,omitempty"`
	UnpricedPods          int64                           `json:"unpricedPods,omitempty"`
	Resources             []reportLine                    `json:"resources"`
	Change                breakdown.Change                `json:"change,omitempty"`
	Before                *reportRow                      `json:"before,omitempty"`
}

type dangerCounts struct {
	Yes     int64 `json:"yes"`
	Close   int64 `json:"close"`
	Unknown int64 `json:"unknown"`
}

// resourceFigures is one resource in base units, as both report and explain write it.
// What is unknown, or does not apply, is left out.
type resourceFigures struct {
	Resource       amount.Resource `json:"resource"`
	Unit           string          `json:"unit"`
	Capacity       json.Number     `json:"capacity,omitempty"`
	Allocatable    json.Number     `json:"allocatable,omitempty"`
	Reserved       json.Number     `json:"reserved,omitempty"`
	Requested      json.Number     `json:"requested,omitempty"`
	Claimed        int64           `json:"claimed,omitempty"`
	Limit          json.Number     `json:"limit,omitempty"`
	Usage          json.Number     `json:"usage,omitempty"`
	UsagePartial   bool            `json:"usagePartial,omitempty"`
	PodUsage       json.Number     `json:"podUsage,omitempty"`
	Free           json.Number     `json:"free,omitempty"`
	RequestedRatio json.Number     `json:"requestedRatio,omitempty"`
	LimitRatio     json.Number     `json:"limitRatio,omitempty"`
	UsageRatio     json.Number     `json:"usageRatio,omitempty"`
}

type reportLine struct {
	resourceFigures
	Unused        json.Number     `json:"unused,omitempty"`
	UnusedPartial bool            `json:"unusedPartial,omitempty"`
	Over100       []overageObject `json:"over100,omitempty"`
	Before        *reportLine     `json:"before,omitempty"`
}

// WriteReportJSON writes one object with the rows and their total. It encodes a row at a time, to save memory.
func WriteReportJSON(w io.Writer, result *breakdown.Result) error {
	out := newStream(w)
	out.text(strings.TrimSuffix(out.json(reportHeadOf(result), ""), "\n}"))
	out.text(",\n  \"rows\": [")
	for i := range result.Rows {
		if i > 0 {
			out.text(",")
		}
		out.text("\n    " + out.json(reportRowOf(&result.Rows[i]), "    "))
	}
	if len(result.Rows) > 0 {
		out.text("\n  ")
	}
	out.text("],\n  \"total\": " + out.json(reportRowOf(&result.Total), "  ") + "\n}\n")
	return out.flush()
}

// WriteReportYAML writes the same object as WriteReportJSON, also a row at a time.
func WriteReportYAML(w io.Writer, result *breakdown.Result) error {
	out := newStream(w)
	out.text(out.yaml(reportHeadOf(result)))
	if len(result.Rows) == 0 {
		out.text("rows: []\n")
	} else {
		out.text("rows:\n")
	}
	for i := range result.Rows {
		out.text(out.yaml([]reportRow{reportRowOf(&result.Rows[i])}))
	}
	out.text(out.yaml(map[string]reportRow{"total": reportRowOf(&result.Total)}))
	return out.flush()
}

func reportHeadOf(result *breakdown.Result) reportHead {
	head := reportHead{
		Origin:              result.Origin,
		By:                  result.By,
		Basis:               result.Basis,
		UnmatchedNamespaces: result.UnmatchedNamespaces,
		UnmatchedKeys:       result.UnmatchedKeys,
		NamespacesUnread:    result.NamespacesUnread,
	}
	if result.Money != nil {
		head.Currency = result.Money.Currency
	}
	if result.Since != nil {
		head.Since = &result.Since.Origin
	}
	for _, total := range result.Devices {
		out := deviceTotal{Node: total.Node, Pool: total.Pool, Driver: total.Driver, Devices: total.Devices}
		if total.Allocated.Known {
			out.Allocated = new(total.Allocated.Value)
		}
		head.Devices = append(head.Devices, out)
	}
	return head
}

func reportRowOf(row *breakdown.Row) reportRow {
	out := reportRow{
		Namespace: row.Namespace,
		Kind:      row.Kind,
		Workload:  row.Workload,
		Container: row.Container,
		Group:     row.Group,
		Pod:       row.Pod,
		Node:      row.Node,
		Pool:      row.Pool,
		Virtual:   row.Virtual,
		Labels:    row.Labels,
		Resources: make([]reportLine, len(row.Lines)),
	}
	if counts := row.Counts; counts != nil {
		out.Nodes, out.CordonedNodes, out.NotReadyNodes = &counts.Nodes, counts.Cordoned, counts.NotReady
		out.FargateNodes = counts.Fargate
		out.NodesByDanger = &dangerCounts{Yes: counts.InDanger, Close: counts.Close, Unknown: counts.Unknown}
	}
	if node := row.Status; node != nil {
		danger := &node.Danger
		out.State, out.Fargate, out.Pressure = node.State().String(), node.Fargate, node.Pressure
		out.EvictionHeadroomBytes = number(amount.Memory, danger.Headroom.Optional)
		out.Danger = new(dangerObjectOf(danger))
	}
	out.setCost(row)
	out.setScaling(row.Scaling)
	for i := range row.Lines {
		out.Resources[i] = reportLineOf(row, &row.Lines[i])
	}
	if out.Change = row.Change; row.Before != nil {
		out.setBefore(reportRowOf(row.Before))
	}
	return out
}

func (r *reportRow) setBefore(before reportRow) {
	r.Before = &before
	for i, line := range r.Resources {
		isSame := func(old reportLine) bool { return old.Resource == line.Resource }
		if at := slices.IndexFunc(before.Resources, isSame); at >= 0 {
			r.Resources[i].Before = &before.Resources[at]
		}
	}
}

func (r *reportRow) setScaling(scaling *breakdown.Scaling) {
	if scaling == nil {
		return
	}
	r.AddableNodes, r.Ceiling = number("", scaling.Addable), map[amount.Resource]json.Number{}
	for resource, ceiling := range scaling.Ceilings {
		r.Ceiling[resource] = number(resource, amount.Some(ceiling))
	}
}

func (r *reportRow) setCost(row *breakdown.Row) {
	ofNodes := row.Status != nil || row.Counts != nil
	if ofNodes {
		r.UnpricedNodes = row.Cost.Unpriced
	} else {
		r.UnpricedPods = row.Cost.Unpriced
	}
	if !row.Cost.Known() {
		return
	}
	r.CostPerHour = decimal(row.Cost.PerHour.Float())
	// Without the pods, it is unknown where the price goes.
	if ofNodes && (len(row.Lines) == 0 || row.Lines[0].Requested.Known) {
		r.CostParts = costPartsOf(row.CostParts())
	}
}

func figuresOf(line *breakdown.Line) resourceFigures {
	resource := line.Resource
	return resourceFigures{
		Resource:       resource,
		Unit:           resource.Unit(),
		Capacity:       number(resource, amount.Optional{Value: line.Capacity, Known: line.OfNodes}),
		Allocatable:    number(resource, amount.Optional{Value: line.Allocatable, Known: line.OfNodes}),
		Reserved:       number(resource, line.Reserved),
		Requested:      number(resource, line.Requested),
		Limit:          number(resource, line.Limit),
		Usage:          number(resource, line.Usage),
		UsagePartial:   line.UsagePartial,
		PodUsage:       number(resource, line.PodUsage),
		Free:           number(resource, line.Free),
		RequestedRatio: ratio(line.Figure(breakdown.Requested).Ratio),
		LimitRatio:     ratio(line.Figure(breakdown.Limit).Ratio),
		UsageRatio:     ratio(line.Figure(breakdown.Usage).Ratio),
	}
}

func reportLineOf(row *breakdown.Row, line *breakdown.Line) reportLine {
	out := reportLine{resourceFigures: figuresOf(line)}
	out.Claimed, out.Unused, out.UnusedPartial = line.Claimed, number(line.Resource, line.Unused), line.UnusedPartial
	for _, overage := range row.Overages(line.Resource) {
		out.Over100 = append(out.Over100, overageObject{Measure: overage.Measure, Reason: overage.Reason})
	}
	return out
}
