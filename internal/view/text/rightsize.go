package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// adviceRow is one request of one container.
type adviceRow struct {
	// name is the workload's, with its kind if another has the same.
	name      string
	workload  *rightsize.Workload
	container *rightsize.Container
	rightsize.Advice
}

// WriteRightsize writes what the advice frees, and then the requests to raise, to lower and with no advice.
// The long form also has those that are about right.
func WriteRightsize(w io.Writer, answer *rightsize.Answer, style terminal.Style, isLong bool) error {
	var raise, lower, keep, none []adviceRow
	for _, row := range adviceRows(answer) {
		switch {
		case !row.Recommended.Known:
			none = append(none, row)
		case row.Raises():
			raise = append(raise, row)
		case row.Changes():
			lower = append(lower, row)
		default:
			keep = append(keep, row)
		}
	}
	var d terminal.Document
	d.Heading(terminal.Bold, fmt.Sprintf("Requests: %d too low, %d too high, %d to keep, %d with no advice.",
		len(raise), len(lower), len(keep), len(none)))
	if len(raise)+len(lower) > 0 {
		d.Paragraphs("Next: -o yaml writes the patches. Apply those that raise a request first.")
	}
	d.Gap()
	addSavings(&d, answer.Savings)
	d.Gap()
	d.Paragraphs(fmt.Sprintf("USED is the busiest replica's CPU at its %gth percentile, and the peak of memory, in "+
		"the last %s. The advice is %d%% more.",
		history.CPUQuantile*100, describeHistory(answer.Window), rightsize.MarginPercent))
	addAdviceTable(&d, terminal.Alarm, "Too low", raise)
	addAdviceTable(&d, terminal.Warning, "Too high", lower)
	toKeep := len(keep)
	if !isLong {
		keep = slices.DeleteFunc(keep, adviceRow.isUnremarkable)
	}
	addAdviceTable(&d, "", "To keep", keep)
	addAdviceTable(&d, "", "No advice", none)
	addBlockedAdvice(&d, answer)
	d.Gap()
	d.Paragraphs(RightsizeNotes(answer)...)
	if len(keep) < toKeep {
		d.Paragraphs("--long also lists the requests that are about right.")
	}
	return d.Write(w, style)
}

// adviceRows has CPU before memory, and in each the largest change first.
func adviceRows(answer *rightsize.Answer) []adviceRow {
	namesakes := map[string]int{}
	for _, workload := range answer.Workloads {
		namesakes[workload.Namespace+"/"+workload.Name]++
	}
	var rows []adviceRow
	for _, workload := range answer.Workloads {
		name := workload.Namespace + "/" + workload.Name
		if namesakes[name] > 1 {
			name += " (" + workload.Kind + ")"
		}
		for i, container := range workload.Containers {
			for _, advice := range container.Advice() {
				rows = append(rows, adviceRow{name, workload, &workload.Containers[i], advice})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b adviceRow) int {
		return cmp.Or(a.Resource.Compare(b.Resource), cmp.Compare(b.size(), a.size()))
	})
	return rows
}

func (r adviceRow) size() float64 {
	if !r.Changes() {
		return 0
	}
	change := r.Recommended.Value - r.Requested
	return float64(max(change, -change)) * float64(r.workload.Pods)
}

func addAdviceTable(d *terminal.Document, tone terminal.Tone, title string, rows []adviceRow) {
	if len(rows) == 0 {
		return
	}
	left, right := terminal.Left, terminal.Right
	table := &terminal.Table{}
	table.BoldRow(left("WORKLOAD"), right("PODS"), left("CONTAINER"), left("RESOURCE"),
		right("REQUEST"), right("USED"), right("ADVICE"), right("HISTORY"), left("WHY"))
	for _, r := range rows {
		figure := func(value amount.Optional) terminal.Cell {
			if !value.Known {
				return right(amount.Unknown)
			}
			return right(SumTerm(r.Resource, value.Value))
		}
		table.Row(left(r.name), right(strconv.Itoa(r.workload.Pods)), left(r.container.Name), left(string(r.Resource)),
			figure(amount.Some(r.Requested)), figure(r.Usage), figure(r.Recommended).In(tone),
			right(describeHistory(r.History)), left(r.why()))
	}
	d.Gap()
	d.Heading(cmp.Or(tone, terminal.Bold), title)
	d.Table(table)
}

// adviceReasons lacks those that a mark always gives.
var adviceReasons = map[rightsize.Reason]string{
	rightsize.OverRequested:  "uses less",
	rightsize.UnderRequested: "needs more",
	rightsize.AboutRight:     "about right",
	rightsize.WholeCores:     "whole cores",
	rightsize.NoHistory:      "no history",
	rightsize.ShortHistory:   "under a day",
	rightsize.Unread:         "history not usable",
	rightsize.PodLevel:       "set for the whole pod",
}

func (r adviceRow) marks() (words []string) {
	for _, mark := range adviceMarks {
		if mark.holds(r) {
			words = append(words, mark.word)
		}
	}
	return words
}

func (r adviceRow) isUnremarkable() bool { return r.Reason == rightsize.AboutRight && r.marks() == nil }

// why leaves out a reason that the table's title gives, if it needs the room for a mark.
func (r adviceRow) why() string {
	words := r.marks()
	if words == nil || !r.Recommended.Known {
		words = slices.Insert(words, 0, adviceReasons[r.Reason])
	}
	return strings.Join(words, ", ")
}

// describeHistory rounds down, so that what is short of a day never reads as one.
func describeHistory(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length == 0:
		return amount.Unknown
	case length < time.Hour:
		return fmt.Sprintf("%dm", length/time.Minute)
	case length < day:
		return fmt.Sprintf("%dh", length/time.Hour)
	}
	return strconv.FormatFloat(float64(length/(day/10))/10, 'f', -1, 64) + "d"
}

func addBlockedAdvice(d *terminal.Document, answer *rightsize.Answer) {
	var items []string
	for _, w := range answer.Workloads {
		for _, block := range w.BlockedBy {
			items = append(items, fmt.Sprintf("%s %s/%s: %s.", w.Kind, w.Namespace, w.Name, words.Detail(block.Detail)))
		}
	}
	if items != nil {
		d.Gap()
		d.Heading(terminal.Alarm, "Advice that does not fit, and is left out of the patches and of what is freed")
		d.Items(items...)
	}
}
