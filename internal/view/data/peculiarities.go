package data

import (
	"encoding/json"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// explainPeculiarities is the fields that explain adds for a node that is not ordinary.
type explainPeculiarities struct {
	Virtual     bool                            `json:"virtual,omitempty"`
	Fargate     bool                            `json:"fargate,omitempty"`
	Provisioned map[amount.Resource]json.Number `json:"provisioned,omitempty"`
	Claimed     map[amount.Resource]int64       `json:"claimed,omitempty"`
}

func explainPeculiaritiesOf(found diagnosis.Peculiarities) explainPeculiarities {
	out := explainPeculiarities{
		Virtual:     found.Virtual,
		Fargate:     found.Fargate,
		Provisioned: map[amount.Resource]json.Number{},
		Claimed:     map[amount.Resource]int64{},
	}
	for _, size := range found.Provisioned {
		out.Provisioned[size.Resource] = number(size.Resource, amount.Some(size.Amount))
	}
	for _, claimed := range found.Claimed {
		out.Claimed[claimed.Resource] = claimed.Amount
	}
	return out
}
