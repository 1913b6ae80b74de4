package prometheus

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// step is how far apart the readings of CPU are, and how long each is averaged over.
const step = 5 * time.Minute

// The series of cAdvisor.
const (
	cpuMetric    = "container_cpu_usage_seconds_total"
	memoryMetric = "container_memory_working_set_bytes"
)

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
	// peaked matches the pods whose peak of CPU is wanted, and is empty if there are none.
	peaked string
	// known is some pods that the workloads have now.
	known []history.Pod
}

// containers leaves out the pod's own cgroup, which repeats its containers' total, and the pause container.
var containers = []Matcher{{"container", "!=", ""}, {"container", "!=", "POD"}}

func selectorOf(metric string, matchers ...[]Matcher) string {
	var terms []string
	for _, matcher := range slices.Concat(matchers...) {
		terms = append(terms, matcher.String())
	}
	return metric + "{" + strings.Join(terms, ",") + "}"
}

func (q queries) ofPods() []Matcher {
	return []Matcher{{"namespace", "=", q.namespace}, {"pod", "=~", q.pods.regexp}}
}

// selector picks the workloads' containers.
func (q queries) selector(metric string, more ...Matcher) string {
	return selectorOf(metric, containers, q.ofPods(), q.matchers, more)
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

// reach is how far back two samples of CPU are looked for.
func (q queries) reach() model.Duration {
	if q.seldomScraped {
		return model.Duration(3 * step)
	}
	return model.Duration(step)
}

func (q queries) cpu() string {
	function := "rate"
	// An average over the step would spread a run of two minutes over five.
	if q.seldomScraped || q.runsToCompletion {
		function = "irate"
	}
	return q.highest(fmt.Sprintf("%s(%s[%s])", function, q.selector(cpuMetric), q.reach()))
}

func (q queries) cpuQuantile() string {
	return fmt.Sprintf("quantile_over_time(%g, %s)", history.CPUQuantile, q.atEachStep(q.cpu()))
}

// cpuPeak takes the rate between two scrapes at every minute, since a limit throttles bursts that a step averages away.
func (q queries) cpuPeak() string {
	counter := q.selector(cpuMetric, Matcher{"pod", "=~", q.peaked})
	rates := q.highest(fmt.Sprintf("irate(%s[%s])", counter, q.reach()))
	return fmt.Sprintf("max_over_time((%s)[%s:1m])", rates, q.window)
}

func (q queries) memory() string {
	return q.highest(fmt.Sprintf("max_over_time(%s[%s])", q.selector(memoryMetric), model.Duration(step)))
}

// memoryPeak reads the samples themselves, for a subquery would miss a peak between its steps. The pods' own cgroups
// come as a container with no name. The pause container may have no name either, but it has an image.
func (q queries) memoryPeak() string {
	cgroup := []Matcher{{"container", "=", ""}, {"image", "=", ""}, {"name", "=", ""}}
	return q.highest(fmt.Sprintf("max_over_time(%s[%s]) or max_over_time(%s[%[2]s])",
		q.selector(memoryMetric), q.window, selectorOf(memoryMetric, cgroup, q.ofPods(), q.matchers)))
}

const lastReasonMetric = "kube_pod_container_status_last_terminated_reason"

// ofAnyJob drops a matcher that picks cAdvisor's scrape job, which would hide the series of kube-state-metrics.
func (q queries) ofAnyJob() queries {
	q.matchers = slices.DeleteFunc(slices.Clone(q.matchers), func(m Matcher) bool {
		return m.Name == model.JobLabel || m.Name == "metrics_path"
	})
	return q
}

// oomKills finds the kills that cAdvisor saw and, if it happens to be there, those that kube-state-metrics did.
func (q queries) oomKills() string {
	events := q.selector("container_oom_events_total")
	exits := q.ofAnyJob().selector(lastReasonMetric, Matcher{"reason", "=", "OOMKilled"})
	return q.highest(fmt.Sprintf("max_over_time(%s[%s]) > 0 or max_over_time(%s[%[2]s]) > 0", events, q.window, exits))
}

// unexplainedRestarts finds the containers that started again, unless kube-state-metrics saw them end by themselves.
func (q queries) unexplainedRestarts() string {
	// Each start has a cgroup and a name of its own. The pod's UID tells a StatefulSet's new pod from a restart.
	const samePod = "pod, container, pod_uid, job, metrics_path"
	withUID := fmt.Sprintf(`label_replace(last_over_time(%s[%s]), "pod_uid", "$1", "id", ".*pod([-_0-9a-f]{32,36}).*")`,
		q.selector(memoryMetric), q.window)
	starts := fmt.Sprintf("count by (%s) (count by (%[1]s, id, name) (%s))", samePod, withUID)
	// Where those labels are dropped, the counter of CPU starts again.
	restarted := fmt.Sprintf("%s > 1 or resets(%s[%s]) > 0 or changes(%s[%[3]s]) > 0",
		starts, q.selector(cpuMetric), q.window, q.ofAnyJob().selector("kube_pod_container_status_restarts_total"))
	// Runtimes report some OOM kills as an Error with the exit code 137.
	explained := fmt.Sprintf("max_over_time(%s[%s]) > 0 unless on (pod, container) max_over_time(%s[%[2]s]) >= 137",
		q.selector(lastReasonMetric, Matcher{"reason", "=~", "Completed|Error"}), q.window,
		q.selector("kube_pod_container_status_last_terminated_exitcode"))
	return q.highest(fmt.Sprintf("(%s) unless on (pod, container) (%s)", restarted, explained))
}

// scrapes finds the sets of labels in the history. It leaves out those of the sightings that vary within a cluster, so
// that the answer does not grow with the number of nodes.
func (q queries) scrapes(sightings []sighting) string {
	without, seen := []string{"pod", "container", "id", "name", "image", "node", "instance"}, model.Metric{}
	for _, s := range sightings {
		maps.Copy(seen, s.labels)
	}
	for label := range seen {
		if !mayNameCluster(label) && model.LegacyValidation.IsValidLabelName(string(label)) {
			without = append(without, string(label))
		}
	}
	slices.Sort(without)
	return fmt.Sprintf("count without (%s) (last_over_time(%s[%s]))",
		strings.Join(slices.Compact(without), ", "), q.selector(memoryMetric), q.window)
}

// sightingsQuery finds a few series of each pod, with all their labels.
func sightingsQuery(pods []history.Pod, matchers []Matcher, window time.Duration) string {
	var namespaces, names []string
	for _, pod := range pods {
		namespaces, names = append(namespaces, pod.Namespace), append(names, pod.Name)
	}
	return fmt.Sprintf("topk by (namespace, pod) (8, avg_over_time(%s[%s]))",
		selectorOf(memoryMetric, containers, []Matcher{anyOf("namespace", namespaces), anyOf("pod", names)}, matchers),
		model.Duration(window))
}

func anyOf(label string, values []string) Matcher {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if len(values) == 1 {
		return Matcher{label, "=", values[0]}
	}
	for i, value := range values {
		values[i] = regexp.QuoteMeta(value)
	}
	return Matcher{label, "=~", strings.Join(values, "|")}
}
