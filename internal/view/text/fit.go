package text

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// FitOptions says how to write an answer.
type FitOptions struct {
	Style terminal.Style
	// AllNodes lists every node of a large cluster.
	AllNodes bool
	// NoFlags is for a reader who has no command line.
	NoFlags bool
	// Additions marks workloads from a manifest, which may replace ones that run.
	Additions bool
}

// WriteFit writes FitDocument in the options' style.
func WriteFit(w io.Writer, a *fit.Answer, options FitOptions) error {
	return FitDocument(a, options).Write(w, options.Style)
}

// FitDocument gives the scheduler's message if there is one, then the verdict, its grounds, and the nodes.
func FitDocument(a *fit.Answer, options FitOptions) *terminal.Document {
	d := &terminal.Document{}
	if a.SchedulerMessage != "" {
		d.Paragraphs("The scheduler says:")
		d.Items(a.SchedulerMessage)
		d.Gap()
	}
	d.Heading(verdictTone(a.Verdict), fitHeadline(a))
	d.Paragraphs(caveats(a, options.NoFlags)...)
	d.Gap()
	if len(a.Remedies) > 0 {
		d.Paragraphs(remediesLead(a.Remedies))
		for _, remedy := range a.Remedies {
			d.Items(words.Remedy(remedy, len(a.Workloads) > 1))
		}
		d.Gap()
	}
	if len(a.Skipped) > 0 {
		d.Table(skippedTable(a.Skipped))
		d.Gap()
	}
	if a.Together && len(a.Workloads) > 0 {
		if !a.Upgrade {
			d.Paragraphs("The workloads are placed together, as additions to what runs now, " +
				"at their own replica counts.")
			d.Gap()
		}
		d.Table(workloadTable(a))
		d.Gap()
	}
	d.Paragraphs(grounds(a, options)...)
	d.Gap()
	addNodes(d, a, options)
	return d
}

func remediesLead(remedies []fit.Remedy) string {
	if slices.ContainsFunc(remedies, func(r fit.Remedy) bool { return r.Verdict != finding.Enough }) {
		return "Any one of these would make room, as far as can be told:"
	}
	return "Any one of these would make it a yes:"
}

func skippedTable(skipped []finding.Object) *terminal.Table {
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left("SKIPPED"), terminal.Left("NAME"))
	for _, object := range skipped {
		table.Row(terminal.Left(object.Kind), terminal.Left(object.Name))
	}
	return &table
}

func fitHeadline(a *fit.Answer) string {
	count := fmt.Sprintf("room for %d, with %d wanted", a.Fits, a.Wanted)
	switch {
	case a.Together:
		count = fmt.Sprintf("room for %s of %s", bounded(a), terminal.Count(a.Wanted, "pod"))
	case a.UpperBound:
		count = fmt.Sprintf("room for %s, with %d wanted", bounded(a), a.Wanted)
	}
	if a.Verdict == finding.Enough && len(a.ScaleUp) > 0 {
		return "Yes, with " + words.NewNodes(a.ScaleUp) + ". Today there is " + count + "."
	}
	if a.Verdict == finding.Enough && a.Fits < a.Wanted && a.Findings.Has(finding.Preempts) {
		return "Yes, by preemption. Without it there is " + count + "."
	}
	if a.LimitedBy == "" {
		return fmt.Sprintf("%s: %s.", words.Verdict(a.Verdict), count)
	}
	return fmt.Sprintf("%s: %s. Limited by %s.", words.Verdict(a.Verdict), count, words.Limit(a.LimitedBy))
}

func bounded(a *fit.Answer) string {
	if a.UpperBound && a.FitsAtLeast > 0 {
		return fmt.Sprintf("%d to %d", a.FitsAtLeast, a.Fits)
	}
	if a.UpperBound && a.Fits > 0 {
		return fmt.Sprintf("at most %d", a.Fits)
	}
	return strconv.FormatInt(a.Fits, 10)
}

func caveats(a *fit.Answer, noFlags bool) (texts []string) {
	deciding := a.Deciding()
	switch {
	case a.Upgrade:
		texts = append(texts, words.Rollout(a.Result))
	case a.Fits >= a.Wanted && len(deciding) > 0 && len(deciding.Gaps()) == len(deciding):
		texts = append(texts, "There is room, as far as could be checked.")
	}
	if len(a.Skipped) > 0 && deciding.Has(finding.UncountedPods) {
		skipped := terminal.Count(len(a.Skipped), "object")
		texts = append(texts, "Not counted: "+skipped+" that may make pods, listed below.")
	}
	if a.UpperBound && len(deciding.Gaps()) == 0 &&
		!deciding.Has(finding.DependsOnOrder, finding.InjectedContainers, finding.PendingPodsCompete) {
		texts = append(texts, "The count depends on the order in which the scheduler picks nodes.")
	}
	view := findingsView{
		shownElsewhere: []finding.Code{finding.UncountedPods, finding.NotAdmitted, finding.QuotaExceeded},
		namesWorkloads: a.Together, noFlags: noFlags, isOfDump: a.IsPlainDump,
	}
	return append(texts, view.all(a.Result)...)
}

func grounds(a *fit.Answer, options FitOptions) []string {
	var texts []string
	for i := range a.Workloads {
		w, subject := &a.Workloads[i], ""
		if a.Together {
			subject = w.Kind + " " + w.Name + ": "
		} else {
			texts = append(texts, introduce(w))
		}
		for _, change := range w.Changes {
			texts = append(texts, subject+words.Detail(change)+".")
		}
		if w.Refusal.Cause != "" {
			texts = append(texts, subject+"The API server would refuse the pod: "+words.Detail(w.Refusal)+".")
		}
		for _, quota := range w.Quotas {
			if !a.Together || quota.Allows < w.Wanted {
				const format = "%sResourceQuota %s allows %d (%s)."
				texts = append(texts, fmt.Sprintf(format, subject, quota.Name, quota.Allows,
					words.Detail(quota.Detail)))
			}
		}
	}
	if options.Additions && !a.Together {
		texts = append(texts, "It is placed as an addition to what runs now.")
	}
	return texts
}

func introduce(w *fit.WorkloadAnswer) string {
	subject := "Each pod"
	switch {
	case w.Kind == "Pod":
		subject = "Pod " + w.Name
	case w.Kind == "Class":
		subject += " of the class " + w.Name
	case w.Kind != "":
		subject += " of " + w.Kind + " " + w.Name
	}
	if w.Namespace != "" {
		subject += ", in the namespace " + w.Namespace + ","
	}
	return subject + " requests " + podRequests(w) + "."
}

func podRequests(w *fit.WorkloadAnswer) string {
	var parts []string
	for _, resource := range slices.SortedFunc(maps.Keys(w.Requests), amount.Resource.Compare) {
		parts = append(parts, string(resource)+" "+w.Requests[resource])
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

func countCell(n int64) terminal.Cell { return terminal.Right(strconv.FormatInt(n, 10)) }

func workloadTable(a *fit.Answer) *terminal.Table {
	table := terminal.Table{Wraps: true}
	table.BoldRow(
		terminal.Left("WORKLOAD"),
		terminal.Left("NAMESPACE"),
		terminal.Left("EACH REQUESTS"),
		terminal.Right("WANTED"),
		terminal.Right("FIT"),
		terminal.Left("LIMITED BY"),
	)
	for i := range a.Workloads {
		w := &a.Workloads[i]
		fits := countCell(w.Fits)
		if w.Fits < w.Wanted {
			fits = fits.In(terminal.Alarm)
		}
		table.Row(
			terminal.Left(w.Kind+" "+w.Name),
			terminal.Left(w.Namespace),
			terminal.Left(podRequests(w)),
			countCell(w.Wanted),
			fits,
			terminal.Left(words.Limit(w.LimitedBy)),
		)
	}
	return &table
}
