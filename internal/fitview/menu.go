package fitview

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

// Menu is the classes that one user may pick from, each answered as if it alone were started.
type Menu struct {
	User    string   `json:"user"`
	Classes []Choice `json:"classes"`
}

// Choice is one class and its answer.
type Choice struct {
	ResourcePool string `json:"resourcePool"`
	Class        string `json:"class"`
	Default      bool   `json:"default"`
	*fit.Answer
}

// Verdict is that of the class with the best prospects.
func (m *Menu) Verdict() fit.Verdict {
	best := fit.TooFew
	for _, choice := range m.Classes {
		if choice.Verdict != fit.TooFew && best != fit.Enough {
			best = choice.Verdict
		}
	}
	return best
}

// WriteJSON writes the menu as one indented document.
func (m *Menu) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(m)
}

// WriteTable writes a row for each class.
func (m *Menu) WriteTable(w io.Writer, style terminal.Style) error {
	var table terminal.Table
	table.BoldRow(terminal.Left("CLASS"), terminal.Left("EACH REQUESTS"), terminal.Left("CAN START"), terminal.Right("ROOM"), terminal.Left("LIMITED BY"))
	for _, choice := range m.Classes {
		name, verdict := choice.ResourcePool+"/"+choice.Class, terminal.Left(strings.ToLower(wordOf(choice.Verdict)))
		if choice.Default {
			name += " (default)"
		}
		if choice.Verdict == fit.CannotTell && choice.Fits < choice.Wanted {
			verdict.Text = "if a node is added"
		}
		table.Row(terminal.Left(name), terminal.Left(requests(&choice.Workloads[0])), verdict.In(toneOf(choice.Verdict)),
			terminal.Right(bounded(choice.Answer)), terminal.Left(phrase(choice.LimitedBy)))
	}
	intro := terminal.Wrap("", "What "+m.User+" may start now. The classes draw on the same room, so the counts do not add up.")
	_, err := io.WriteString(w, intro+"\n"+table.Render(style))
	return err
}
