package data

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// Finding is a finding with its words.
type Finding struct {
	Code     finding.Code     `json:"code"`
	Verdict  finding.Verdict  `json:"verdict,omitempty"`
	Objects  []finding.Object `json:"objects"`
	Message  string           `json:"message"`
	Accepted bool             `json:"accepted"`
}

// Caveats is an answer's findings, and the same again in the two lists that came before them.
type Caveats struct {
	Findings   []Finding `json:"findings"`
	Unmodelled []string  `json:"unmodelled"`
	Notes      []string  `json:"notes"`
}

func findingsOf(findings finding.List) []Finding {
	return mapped(findings, func(f finding.Finding) Finding {
		return Finding{f.Code, f.Verdict, append([]finding.Object{}, f.Objects...), words.Message(f), f.Accepted}
	})
}

func caveatsOf(findings finding.List, namesWorkloads bool) Caveats {
	return Caveats{findingsOf(findings), words.Gaps(findings, namesWorkloads), words.Notes(findings)}
}

// mapped is never nil, so that an empty list is written as one.
func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
