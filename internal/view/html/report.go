package html

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/review"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

// Report is a review as one file.
type Report struct {
	*Cluster
	Review *review.Review
}

// NewReport dates a review.
func NewReport(r *review.Review, cluster, version string, now time.Time) *Report {
	site := &Site{Cluster: cluster, Version: version, Views: map[View]bool{NodeView: true}}
	frame := &Frame{Site: site, Provenance: r.Summary.Provenance, Now: now}
	return &Report{Cluster: &Cluster{Frame: frame, Summary: r.Summary}, Review: r}
}

func (*Report) template() string { return "report.html" }

// Title has the day of the figures, since a browser names a printed file after it.
func (r *Report) Title() string {
	day := r.Now
	if !r.TakenAt.IsZero() {
		day = r.TakenAt
	}
	return "Capacity report " + day.UTC().Format(time.DateOnly)
}

// Written is when the file was made.
func (r *Report) Written() string { return r.Now.UTC().Format(text.TimeLayout) }
