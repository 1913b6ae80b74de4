package text

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// CheckDocument has a summary, each finding with its next step, and what passed. A fleet opens with a row for each
// cluster, and goes on to those that need something.
func CheckDocument(
	fleet []check.Cluster, invocation words.Invocation, now time.Time, isMarkdown bool,
) *terminal.Document {
	v := checkView{Document: &terminal.Document{}, invocation: invocation, now: now, isMarkdown: isMarkdown}
	if len(fleet) == 1 {
		v.addCluster(fleet[0])
		return v.Document
	}
	v.Heading(fleetSummary(fleet))
	v.Table(fleetTable(fleet))
	for _, c := range fleet {
		v.Gap()
		v.addCluster(c)
	}
	return v.Document
}

type checkView struct {
	*terminal.Document
	invocation words.Invocation
	now        time.Time
	isMarkdown bool
}

// line is not broken by a terminal's document, so that a command in it can be copied.
func (v checkView) line(text string) {
	if v.isMarkdown {
		v.Paragraphs(text)
	} else {
		v.Heading("", text)
	}
}

func (v checkView) addCluster(c check.Cluster) {
	if c.Err != nil {
		v.Heading(terminal.Warning, c.Name+" could not be read, so nothing was checked.")
		v.line(c.Err.Error())
		return
	}
	summary := c.Name + ": " + checkSummary(c.Answer) + ". " + DescribeOrigin(c.Summary.Origin, v.now)
	v.Heading(checkTone(c.Answer), strings.TrimSpace(summary))
	if len(c.Open()) > 0 {
		v.addFindings(c)
	}
	v.line(CheckCoverage(c.Answer))
}

func severityTone(severity check.Severity) terminal.Tone {
	return map[check.Severity]terminal.Tone{check.Critical: terminal.Alarm, check.Warning: terminal.Warning}[severity]
}

func checkTone(a *check.Answer) terminal.Tone {
	switch {
	case a.Reaches(check.Warning):
		return severityTone(a.Findings[0].Severity)
	case a.IsIncomplete():
		return terminal.Warning
	}
	return terminal.Bold
}

func (v checkView) addFindings(c check.Cluster) {
	var table terminal.Table
	if v.isMarkdown {
		table.BoldRow(terminal.Left("SEVERITY"), terminal.Left("FINDING"), terminal.Left("NEXT STEP"),
			terminal.Left("CODE"))
	}
	for _, f := range c.Open() {
		severity := terminal.Left(string(f.Severity)).In(severityTone(f.Severity))
		step, command := v.invocation.Next(c.Name, &f)
		switch next := terminal.Left(step + ": " + command); {
		case v.isMarkdown:
			table.Row(severity, terminal.Left(words.CheckMessage(&f, MostNamed)), next, terminal.Left(string(f.Code)))
		case f.Severity == check.Info:
			table.Row(severity, terminal.Left(words.CheckMessage(&f, 1)+" Run: "+command))
		default:
			table.Row(severity, terminal.Left(messageOfOneLine(&f)))
			table.Row(terminal.Cell{}, next.In(terminal.Faint))
		}
	}
	v.Table(&table)
}

// messageOfOneLine names as many places as fit beside the severity, and gives the code by which it is accepted.
func messageOfOneLine(f *check.Finding) (message string) {
	const width = 110
	for most := MostNamed; most > 0 && (message == "" || len(message) > width); most-- {
		message = words.CheckMessage(f, most) + " [" + string(f.Code) + "]"
	}
	return message
}

func countFindings(a *check.Answer) (counts []string) {
	noun := map[check.Severity]string{check.Critical: "critical finding", check.Warning: "warning", check.Info: "note"}
	for _, severity := range check.Severities() {
		if count := a.Count(severity); count > 0 {
			counts = append(counts, terminal.Count(count, noun[severity]))
		}
	}
	return counts
}

func checkSummary(a *check.Answer) string {
	counts, nodes := words.Series(countFindings(a)), terminal.Count(a.Summary.Nodes, "node")
	switch {
	case a.Reaches(check.Warning):
		return counts + " on " + nodes
	case a.IsIncomplete():
		return "no problem was found on " + nodes + ", but not everything could be read"
	case counts != "":
		return "nothing is wrong on " + nodes + ", with " + counts
	}
	return "nothing is wrong on " + nodes
}

// CheckCoverage says what passed, what was accepted, and what could not be checked.
func CheckCoverage(a *check.Answer) string {
	var passed, accepted []string
	for _, code := range a.Passed {
		passed = append(passed, words.CheckName(code))
	}
	for _, f := range a.Findings {
		if f.Accepted {
			accepted = append(accepted, string(f.Code)+" ("+words.Objects(f.Objects(), 2)+")")
		}
	}
	text := "Passed: " + cmp.Or(strings.Join(passed, ", "), "none of the checks") + "."
	if len(accepted) > 0 {
		text += " Accepted: " + strings.Join(accepted, "; ") + "."
	}
	if len(a.Unchecked) > 0 {
		text += " Not checked: " + strings.Join(words.Unchecked(a.Unchecked), "; ") + "."
	}
	return text
}

// clusterState is a fleet's word for a cluster.
func clusterState(c check.Cluster) terminal.Cell {
	switch {
	case c.Err != nil:
		return terminal.Left("unreadable").In(terminal.Warning)
	case c.Reaches(check.Warning):
		return terminal.Left(string(c.Findings[0].Severity)).In(checkTone(c.Answer))
	case c.IsIncomplete():
		return terminal.Left("partly read").In(terminal.Warning)
	}
	return terminal.Left("fine")
}

func fleetSummary(fleet []check.Cluster) (terminal.Tone, string) {
	var states, parts []string
	counts := map[string]int{}
	for _, c := range fleet {
		state := clusterState(c).Text
		if counts[state]++; counts[state] == 1 {
			states = append(states, state)
		}
	}
	for _, state := range states {
		parts = append(parts, fmt.Sprint(counts[state], " ", strings.Replace(state, "warning", "with warnings", 1)))
	}
	return cmp.Or(clusterState(fleet[0]).Tone, terminal.Bold),
		terminal.Count(len(fleet), "cluster") + ": " + words.Series(parts) + "."
}

func fleetTable(fleet []check.Cluster) *terminal.Table {
	left, right := terminal.Left, terminal.Right
	table := terminal.Table{Wraps: true}
	table.BoldRow(left("CLUSTER"), left("STATE"), right("NODES"), right("AT RISK"), right("UNSCHEDULABLE"),
		right("FULLEST POOL"), left("WORST FINDING"))
	for _, c := range fleet {
		unknown := right(amount.Unknown)
		row := []terminal.Cell{left(c.Name), clusterState(c), unknown, unknown, unknown, unknown, {}}
		if c.Err == nil {
			s := c.Summary
			row[2], row[3], row[4] = countCell(s.Nodes), countCell(s.InDanger+s.Close), countCell(s.Unschedulable)
			_, _, taken := s.Fullest()
			row[5] = right(taken.String())
			if open := c.Open(); len(open) > 0 {
				row[6] = left(words.CheckOpening(&open[0]))
			}
		}
		table.Row(row...)
	}
	return &table
}

// FindingsOfAReview is for a reader who will run no command.
func FindingsOfAReview(a *check.Answer) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(checkTone(a), words.Sentence(checkSummary(a)))
	urgency := map[check.Severity]string{check.Critical: "Urgent", check.Warning: "Needs attention", check.Info: "Note"}
	for _, f := range a.Open() {
		d.Items(urgency[f.Severity] + ". " + words.CheckMessage(&f, 3) + " " + words.Consequence(f.Code))
	}
	d.Paragraphs(CheckCoverage(a))
	return d
}
