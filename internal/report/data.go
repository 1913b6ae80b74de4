package report

import (
	"encoding/json"
	"io"
	"strconv"

	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

type reportData struct {
	Example bool         `json:"example,omitempty"`
	By      Grouping     `json:"by"`
	Basis   ledger.Basis `json:"basis"`
	Rows    []rowData    `json:"rows"`
	Total   rowData      `json:"total"`
}

type rowData struct {
	Namespace             string            `json:"namespace,omitempty"`
	Pod                   string            `json:"pod,omitempty"`
	Node                  string            `json:"node,omitempty"`
	Pool                  string            `json:"pool,omitempty"`
	Nodes                 *int              `json:"nodes,omitempty"`
	State                 string            `json:"state,omitempty"`
	Pressure              []string          `json:"pressure,omitempty"`
	EvictionHeadroomBytes json.Number       `json:"evictionHeadroomBytes,omitempty"`
	Labels                map[string]string `json:"labels,omitempty"`
	Resources             []lineData        `json:"resources"`
}

// lineData is in base units. What is unknown, or does not apply, is empty.
type lineData struct {
	Resource       amount.Resource `json:"resource"`
	Unit           string          `json:"unit"`
	Capacity       json.Number     `json:"capacity,omitempty"`
	Allocatable    json.Number     `json:"allocatable,omitempty"`
	Reserved       json.Number     `json:"reserved,omitempty"`
	Requested      json.Number     `json:"requested,omitempty"`
	Limit          json.Number     `json:"limit,omitempty"`
	Usage          json.Number     `json:"usage,omitempty"`
	PodUsage       json.Number     `json:"podUsage,omitempty"`
	Free           json.Number     `json:"free,omitempty"`
	RequestedRatio json.Number     `json:"requestedRatio,omitempty"`
	LimitRatio     json.Number     `json:"limitRatio,omitempty"`
	UsageRatio     json.Number     `json:"usageRatio,omitempty"`
	Over100        []overageData   `json:"over100,omitempty"`
}

type overageData struct {
	Measure ledger.Measure `json:"measure"`
	Reason  ledger.Reason  `json:"reason"`
}

// WriteJSON writes one object with the rows and their total.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r.data())
}

// WriteYAML writes what WriteJSON does.
func (r *Report) WriteYAML(w io.Writer) error {
	text, err := yaml.Marshal(r.data())
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func (r *Report) data() reportData {
	data := reportData{Example: r.Example, By: r.By, Basis: r.Basis, Rows: make([]rowData, len(r.rows)), Total: r.rowData(r.total)}
	for i, row := range r.rows {
		data.Rows[i] = r.rowData(row)
	}
	return data
}

func (r *Report) rowData(row row) rowData {
	data := rowData{Namespace: row.namespace, Pod: row.pod, Pool: row.pool, Resources: make([]lineData, len(row.accounts))}
	for i := range row.accounts {
		data.Resources[i] = r.lineData(row, &row.accounts[i])
	}
	if row.node == nil {
		if r.By.ofMachines() {
			data.Nodes = &row.nodes
		}
		return data
	}
	data.Node, data.Labels = row.node.Name, map[string]string{}
	for _, key := range r.Labels {
		if value, ok := row.node.Labels.Lookup(key); ok {
			data.Labels[key] = value
		}
	}
	if r.By == ByNode {
		data.State, data.Pressure = row.node.State().String(), row.node.Pressure
		data.EvictionHeadroomBytes = headroomOf(row.node)
	}
	return data
}

func (r *Report) lineData(row row, a *ledger.Account) lineData {
	of := func(value amount.Optional) json.Number { return number(a.Resource, value) }
	ratio := func(measure ledger.Measure) json.Number {
		if ratio := a.Ratio(measure, r.Basis); ratio.Known {
			return decimal(ratio.Value)
		}
		return ""
	}
	line := lineData{
		Resource: a.Resource, Unit: a.Resource.Unit(),
		Requested: of(a.Requested), Limit: of(a.Limit), Usage: of(a.Usage),
		Reserved: of(a.Reserved), PodUsage: of(a.PodUsage), Free: of(a.Free),
		RequestedRatio: ratio(ledger.Requested), LimitRatio: ratio(ledger.Limit), UsageRatio: ratio(ledger.Usage),
	}
	if r.By.ofMachines() {
		line.Capacity, line.Allocatable = of(amount.Some(a.Capacity)), of(amount.Some(a.Allocatable))
	}
	for _, overage := range r.overages(row, a.Resource) {
		line.Over100 = append(line.Over100, overageData{overage.Measure, overage.Reason})
	}
	return line
}

func headroomOf(node *ledger.NodeBooks) json.Number {
	return number(amount.Memory, node.EvictionHeadroom)
}

// number keeps bytes and counts out of floating point, so that they stay exact.
func number(resource amount.Resource, value amount.Optional) json.Number {
	switch {
	case !value.Known:
		return ""
	case resource == amount.CPU:
		return decimal(resource.InBaseUnit(value.Value))
	}
	return json.Number(strconv.FormatInt(value.Value, 10))
}

func decimal(value float64) json.Number { return json.Number(strconv.FormatFloat(value, 'f', -1, 64)) }
