package text

import (
	"fmt"
	"io"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// WriteFitPending writes an entry for each workload and cause.
func WriteFitPending(w io.Writer, p *fit.Pending, style terminal.Style) error {
	var d terminal.Document
	if p.Namespace != "" {
		d.Paragraphs("Only the namespace " + p.Namespace + " was checked.")
	}
	if len(p.Pods) == 0 {
		d.Paragraphs("No pod is waiting for a node.")
		return d.Write(w, style)
	}
	type entry struct{ workload, answer string }
	var entries []entry
	counts, examples, answers := map[entry]int64{}, map[entry]string{}, map[entry][]string{}
	for _, group := range p.Groups {
		answer := pendingAnswer(group)
		e := entry{
			workload: group.Owner.Kind + " " + group.Namespace + "/" + group.Owner.Name,
			answer:   strings.Join(answer, "\n"),
		}
		if counts[e] == 0 {
			entries, examples[e], answers[e] = append(entries, e), group.Pod, answer
		}
		counts[e] += group.Answer.Wanted
	}
	waiting := terminal.Count(len(p.Pods), "pod")
	d.Heading(verdictTone(p.Verdict),
		fmt.Sprintf("Is there room for the %s waiting? %s.", waiting, verdictWith(p.Verdict, p.ScaleUp)))
	for _, f := range p.Deciding().Only(finding.AtCeiling) {
		d.Paragraphs(words.Message(f))
	}
	for _, e := range entries {
		title := e.workload
		if !strings.HasSuffix(title, "/"+examples[e]) {
			title += fmt.Sprintf(": %s, such as %s", terminal.Count(counts[e], "pod"), examples[e])
		}
		d.Gap()
		d.Paragraphs(title)
		d.Items(answers[e]...)
	}
	d.Gap()
	d.Paragraphs("fit --pod NAMESPACE/NAME shows what keeps a pod off each node.")
	return d.Write(w, style)
}

func pendingAnswer(group fit.PendingPod) []string {
	const mostCauses = 4
	a := group.Answer
	texts := []string{fitHeadline(a)}
	var causes []string
	for _, o := range group.Obstacles[:min(len(group.Obstacles), mostCauses)] {
		why := words.Limit(o.Reason)
		if o.Reason == scheduler.NodeSelector || o.Reason == scheduler.Taint || o.Detail.Cause == scheduler.HasNone {
			why = words.Detail(o.Detail)
		}
		causes = append(causes, fmt.Sprintf("%s (%s)", why, terminal.Count(o.Nodes, "node")))
	}
	if len(group.Obstacles) > mostCauses {
		causes = append(causes, "other causes")
	}
	if len(causes) > 0 && a.Verdict != finding.Enough {
		texts = append(texts, "In the way: "+strings.Join(causes, "; ")+".")
	}
	// The hint on accepting would be the same for many of the entries.
	texts = append(texts, caveats(a, true)...)
	if len(a.Remedies) > 0 {
		texts = append(texts, remediesLead(a.Remedies))
	}
	for i, remedy := range a.Remedies {
		texts = append(texts, fmt.Sprintf("(%d) %s", i+1, words.Remedy(remedy, false)))
	}
	return texts
}
