package words

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// Rollout opens the notes of an upgrade.
func Rollout(r finding.Result) string {
	if deciding := r.Deciding(); len(deciding) > 0 && len(deciding.Only(finding.Preempts)) == len(deciding) {
		return "The rollout can finish only by pushing out other pods."
	}
	return map[finding.Verdict]string{
		finding.Enough: "The rollout can finish.", finding.TooFew: "The rollout would stick.",
		finding.CannotTell: "The rollout may finish or stick.",
	}[r.Verdict]
}

// NodeFailures words what keeps pods off a node.
func NodeFailures(failures []fit.NodeFailure) (texts []string) {
	for _, failure := range failures {
		text := Detail(failure.Detail)
		if failure.Workload != "" {
			text += " for " + failure.Workload
		}
		texts = append(texts, text)
	}
	return texts
}

// Remedy is one sentence. It names the workloads only if the answer has several.
func Remedy(r fit.Remedy, namesWorkloads bool) string {
	var parts []string
	for _, c := range r.Changes {
		part := change(c)
		if namesWorkloads && c.Workload != "" {
			part += " in " + c.Workload
		}
		parts = append(parts, part)
	}
	return Sentence(strings.Join(parts, ", and "))
}

func change(c fit.Change) string {
	when := func(holds bool, text string) string {
		if holds {
			return text
		}
		return ""
	}
	switch c.Action {
	case fit.LowerRequest:
		return "lower the " + c.Resource + " request to " + c.Value + when(c.IsOfWholePod, " for the whole pod")
	case fit.AddToleration:
		return "tolerate the taint " + c.Value
	case fit.RaiseMaxUnavailable:
		return "set maxUnavailable to " + c.Value + when(c.EndsSurge, " with maxSurge 0")
	case fit.UseRecreate:
		return "use the strategy Recreate"
	case fit.RaiseQuota:
		return "raise " + c.Resource + " to " + c.Value + " in ResourceQuota " + path.Base(c.Quota)
	case fit.RaiseCeiling:
		return "raise the limit on " + c.Resource + " of the pool " + c.Pool + when(c.Zone != "", " in "+c.Zone) +
			" to " + c.Value
	case fit.AddNodes:
		return "add " + terminal.Count(c.Count, "node") + " like " + c.Like +
			when(scaleup.NewNodes{Pool: c.Pool}.IsInAPool(), " to the pool "+c.Pool) +
			when(c.Zone != "", " in the zone "+c.Zone)
	}
	return "remove the " + map[scheduler.Reason]string{
		scheduler.NodeSelector: "nodeSelector", scheduler.NodeAffinity: "required nodeAffinity",
		scheduler.PodAffinity: "required podAffinity", scheduler.PodAntiAffinity: "required podAntiAffinity",
		scheduler.TopologySpread: "topologySpreadConstraints",
	}[scheduler.Reason(c.Value)]
}

// Holds words why a node stays.
func Holds(holds []shrink.Hold) (texts []string) {
	for _, h := range holds {
		text := Detail(h.Detail, finding.Pods(h.Pods)...)
		switch {
		case h.Finding != nil:
			text = clause(Message(*h.Finding))
		case len(h.Obstacles) > 0:
			text = Object(finding.Pod(h.Pods[0])) + " (" + requests(h.Pods[0]) + ")" + text + nowhere(h.Obstacles)
		case len(h.Gaps) > 0:
			text += strings.Join(Gaps(h.Gaps, true), "; ")
		case strings.HasPrefix(string(h.Detail.Cause), "budget_"):
			text = "PodDisruptionBudget " + text
		}
		texts = append(texts, text)
	}
	return texts
}

// clause undoes Sentence, but leaves the capital of a kind's name.
func clause(sentence string) string {
	if first, _, _ := strings.Cut(sentence, " "); first[1:] == strings.ToLower(first[1:]) {
		sentence = strings.ToLower(sentence[:1]) + sentence[1:]
	}
	return strings.TrimSuffix(sentence, ".")
}

func requests(pod *kube.PodFacts) string {
	var parts []string
	for _, r := range pod.Requirements {
		if r.Requested > 0 {
			parts = append(parts, string(r.Resource)+" "+r.Resource.Human(r.Requested))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no requests")
}

func nowhere(obstacles []scheduler.Obstacle) string {
	if obstacles[0].Reason == scheduler.NoNodes {
		return " has no other node to go to"
	}
	var parts []string
	for i, o := range obstacles {
		what, nodes := Code(o.Reason), strconv.Itoa(o.Nodes)
		if o.Reason == scheduler.MaxRequested || o.Reason == scheduler.Redundancy {
			what = Detail(o.Detail)
		}
		if isRepeat := func(other scheduler.Obstacle) bool { return other.Reason == o.Reason }; o.IsAside &&
			slices.ContainsFunc(obstacles[:i], isRepeat) {
			what = "no " + what + " at all"
		}
		if i == 0 {
			nodes = terminal.Count(o.Nodes, "node")
		}
		parts = append(parts, what+" on "+nodes)
	}
	return " has nowhere to go: " + strings.Join(parts, ", ")
}

// Unsuitable words why a type of machine does not hold a pool's pods.
func Unsuitable(u machines.Unsuitable) string { return Detail(u.Detail, finding.Pods(u.Pods)...) }
