package text

import (
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// TimeLayout writes a moment for a person.
const TimeLayout = "2006-01-02 15:04 MST"

// WriteOrigin opens an answer that is not about a live cluster.
func WriteOrigin(w io.Writer, from origin.Origin, now time.Time, style terminal.Style) error {
	banner := DescribeOrigin(from, now)
	if banner == "" {
		return nil
	}
	var d terminal.Document
	if style.Markdown {
		d.Paragraphs(banner)
		return d.Write(w, style)
	}
	_, err := io.WriteString(w, style.Paint(terminal.Warning, banner)+"\n\n")
	return err
}

// DescribeOrigin marks the example, or gives a file's age. It is empty for a live cluster.
func DescribeOrigin(from origin.Origin, now time.Time) string {
	switch {
	case from.Example:
		return "EXAMPLE CLUSTER: made-up workloads"
	case from.TakenAt.IsZero():
		return ""
	}
	age := "ahead of this machine's clock"
	if !now.Before(from.TakenAt) {
		age = duration.HumanDuration(now.Sub(from.TakenAt)) + " ago"
	}
	return fmt.Sprintf("%s (%s).", describeFileDate(from), age)
}

func describeFileDate(from origin.Origin) string {
	if from.TakenAtIsEstimate {
		return "From a file whose timestamps date it to about " + from.TakenAt.Format(TimeLayout)
	}
	return "From a file taken at " + from.TakenAt.Format(TimeLayout)
}
