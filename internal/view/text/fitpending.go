package text

import (
	"fmt"
	"io"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// WriteFitPending writes an entry for each workload and cause.
func WriteFitPending(w io.Writer, p *fit.Pending, style terminal.Style) error {
	if len(p.Pods) == 0 {
		_, err := io.WriteString(w, "No pod is waiting for a node.\n")
		return err
	}
	type entry struct{ workload, answer string }
	var entries []entry
	counts, examples := map[entry]int64{}, map[entry]string{}
	for _, group := range p.Groups {
		e := entry{workload: group.Owner.Kind + " " + group.Namespace + "/" + group.Owner.Name}
		for _, text := range append([]string{fitHeadline(group.Answer)}, caveats(group.Answer)...) {
			e.answer += terminal.Wrap(indent, text)
		}
		if counts[e] == 0 {
			entries, examples[e] = append(entries, e), group.Pod
		}
		counts[e] += group.Wanted
	}
	var out strings.Builder
	waiting := terminal.Count(len(p.Pods), "pod")
	headline := fmt.Sprintf("Is there room for the %s waiting? %s.", waiting, wordOf(p.Verdict))
	out.WriteString(style.Paint(verdictTone(p.Verdict), headline) + "\n")
	for _, e := range entries {
		title := e.workload
		if !strings.HasSuffix(title, "/"+examples[e]) {
			title += fmt.Sprintf(": %s, such as %s", terminal.Count(counts[e], "pod"), examples[e])
		}
		out.WriteString("\n" + terminal.Wrap("", title) + e.answer)
	}
	out.WriteString("\nfit --pod NAMESPACE/NAME shows what keeps a pod off each node.\n")
	_, err := io.WriteString(w, out.String())
	return err
}
