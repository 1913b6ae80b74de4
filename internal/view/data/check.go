package data

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// Check is the answer of check, for one cluster or several.
type Check struct {
	Clusters []CheckedCluster `json:"clusters"`
}

// CheckedCluster has only its name and empty lists if it has an Error.
type CheckedCluster struct {
	Name string `json:"name"`
	origin.Origin
	Findings  []CheckFinding `json:"findings"`
	Passed    []finding.Code `json:"passed"`
	Unchecked []Unchecked    `json:"unchecked"`
	Error     string         `json:"error,omitempty"`
}

// CheckFinding is a finding with its severity, and the command that shows its details.
type CheckFinding struct {
	Finding
	Severity check.Severity `json:"severity"`
	Next     string         `json:"next"`
}

// Unchecked is a check that could not be made in full.
type Unchecked struct {
	Code    finding.Code `json:"code"`
	Message string       `json:"message"`
}

// CheckOf words the answers.
func CheckOf(fleet []check.Cluster, invocation words.Invocation) Check {
	const mostNamed = 5
	return Check{mapped(fleet, func(c check.Cluster) CheckedCluster {
		out, a := CheckedCluster{Name: c.Name}, c.Answer
		if c.Err != nil {
			out.Error, a = c.Err.Error(), &check.Answer{Passed: []finding.Code{}}
		} else {
			out.Origin = a.Summary.Origin
		}
		out.Findings = mapped(a.Findings, func(f check.Finding) CheckFinding {
			_, next := invocation.Next(c.Name, &f)
			message := words.CheckMessage(&f, mostNamed)
			return CheckFinding{Finding{f.Code, "", f.Objects(), message, f.Accepted}, f.Severity, next}
		})
		out.Passed = a.Passed
		out.Unchecked = mapped(a.Unchecked, func(u check.Unchecked) Unchecked {
			return Unchecked{u.Code, words.WhyUnchecked(u)}
		})
		return out
	})}
}
