package text

import (
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// WriteOrigin opens an answer that is not about a live cluster: it marks the example, or gives a file's age.
func WriteOrigin(w io.Writer, from origin.Origin, now time.Time, style terminal.Style) error {
	var banner string
	switch {
	case from.Example:
		banner = "EXAMPLE CLUSTER: made-up workloads"
	case from.TakenAt.IsZero():
		return nil
	default:
		banner = describeFileAge(from, now)
	}
	_, err := io.WriteString(w, style.Paint(terminal.Warning, banner)+"\n\n")
	return err
}

func describeFileAge(from origin.Origin, now time.Time) string {
	age := "ahead of this machine's clock"
	if !now.Before(from.TakenAt) {
		age = duration.HumanDuration(now.Sub(from.TakenAt)) + " ago"
	}
	at := from.TakenAt.Format("2006-01-02 15:04 MST")
	if from.TakenAtIsEstimate {
		return fmt.Sprintf("From a file whose timestamps date it to about %s (%s).", at, age)
	}
	return fmt.Sprintf("From a file taken at %s (%s).", at, age)
}
