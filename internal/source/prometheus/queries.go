package prometheus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// step is how far apart the readings of CPU are, and how long each is averaged over.
const step = 5 * time.Minute

// patternLabel holds what podMatcher captured.
const patternLabel = "pod_pattern"

// queries writes the PromQL about some workloads of one namespace. Prometheus does the sums, so that an answer has
// one number for each container of each workload, however many pods there have been.
type queries struct {
	namespace        string
	pods             podMatcher
	matchers         []Matcher
	window           model.Duration
	runsToCompletion bool
	// seldomScraped reaches further back for two samples of CPU than a step does.
	seldomScraped bool
}

// selector leaves out the pod's own cgroup, which repeats its containers' total, and the pause container.
func (q queries) selector(metric string, matchers ...Matcher) string {
	terms := []string{`container!=""`, `container!="POD"`}
	own := []Matcher{{"namespace", "=", q.namespace}, {"pod", "=~", q.pods.regexp}}
	for _, matcher := range append(own, matchers...) {
		terms = append(terms, matcher.String())
	}
	return metric + "{" + strings.Join(terms, ",") + "}"
}

// highest takes the highest of a workload's replicas. Not being a sum, it also counts only once a container that
// two jobs scrape, or whose old series lingers after a restart.
func (q queries) highest(series string) string {
	return fmt.Sprintf(`max by (%s, container) (label_replace(%s, %[1]q, %[3]q, "pod", %[4]q))`,
		patternLabel, series, q.pods.replacement, q.pods.regexp)
}

func (q queries) atEachStep(series string) string {
	return fmt.Sprintf("(%s)[%s:%s]", series, q.window, model.Duration(step))
}

// covered is for how many seconds a series exists: see history.Usage.
func (q queries) covered(series string) string {
	if q.runsToCompletion {
		times := q.atEachStep("timestamp(" + series + ")")
		return fmt.Sprintf("max_over_time(%s) - min_over_time(%[1]s)", times)
	}
	return fmt.Sprintf("count_over_time(%s) * %g", q.atEachStep(series), step.Seconds())
}

func (q queries) cpu() string {
	function, reach := "rate", step
	switch {
	case q.seldomScraped:
		function, reach = "irate", 3*step
	case q.runsToCompletion:
		// An average over the step would spread a run of two minutes over five.
		function = "irate"
	}
	counter := q.selector("container_cpu_usage_seconds_total", q.matchers...)
	return q.highest(fmt.Sprintf("%s(%s[%s])", function, counter, model.Duration(reach)))
}

func (q queries) cpuQuantile() string {
	return fmt.Sprintf("quantile_over_time(%g, %s)", history.CPUQuantile, q.atEachStep(q.cpu()))
}

// memoryPeak reads the samples themselves. A subquery would miss a peak between its steps.
func (q queries) memoryPeak(over model.Duration) string {
	workingSet := q.selector("container_memory_working_set_bytes", q.matchers...)
	return q.highest(fmt.Sprintf("max_over_time(%s[%s])", workingSet, over))
}

// oomKills finds the kills that cAdvisor saw and, if it happens to be there, those that kube-state-metrics did.
func (q queries) oomKills() string {
	// A matcher that picks cAdvisor's scrape job would hide the other's series.
	ofAnyJob := slices.DeleteFunc(slices.Clone(q.matchers), func(m Matcher) bool {
		return m.Name == model.JobLabel || m.Name == "metrics_path"
	})
	events := q.selector("container_oom_events_total", q.matchers...)
	exits := q.selector("kube_pod_container_status_last_terminated_reason",
		append(ofAnyJob, Matcher{"reason", "=", "OOMKilled"})...)
	return q.highest(fmt.Sprintf("max_over_time(%s[%s]) > 0 or max_over_time(%s[%[2]s]) > 0", events, q.window, exits))
}
