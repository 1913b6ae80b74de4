//go:build e2e

package observer_test

import (
	"strings"
	"sync"
	"testing"
)

// running is one observer with the Prometheus plugin and the counter, shared by tests that must not disturb each other.
type running struct {
	*cluster
	observer observer
	counter  *counter
	// crowded has a socket to itself, because one test fills it.
	crowded *counter
}

func TestBehaviour(t *testing.T) {
	t.Parallel()
	r := running{cluster: startCluster(t)}
	r.addNode(t, "node-1", nil)
	prometheus := startPrometheus(t, `
load{node="node-1"} 7
load{node="pick-a"} 1
load{node="pick-b"} 2
load{node="pick-c"} 3
by_host{host="a.b"} 10
by_host{host="axb"} 20
by_host{host="x\"} or vector(99) #"} 30
by_pod{namespace="shop",pod="web",node="node-1",app="store"} 40
`)
	_, prometheusSocket := startPlugin(t, "prometheus", "--prometheus.url="+prometheus.URL, "--prometheus.step=1s")
	var counterSocket, crowdedSocket string
	r.counter, counterSocket = startCounter(t, "counter")
	r.crowded, crowdedSocket = startCounter(t, "crowded")
	r.observer = r.startObserver(t, []string{prometheusSocket, counterSocket, crowdedSocket, startGuardedPlugin(t, prometheus)})

	sideBySide(t, map[string]func(*testing.T){
		"history limit": r.historyLimit, "time range": r.timeRange, "edited spec": r.editedSpec,
		"byte cap": r.byteCap, "count cap": r.countCap, "bounded concurrency": r.boundedConcurrency, "jitter": r.jitter,
		"deletion": r.deletion, "columns and metrics": r.columnsAndMetrics, "unknown source": r.unknownSource,
		"labels and index": r.labelsAndIndex, "named pod": r.namedPod, "values stay text": r.valuesStayText,
		"aggregations": r.aggregations, "bearer token and TLS": r.bearerTokenAndTLS,
		"faults": r.faults, "one bad metric": r.oneBadMetric, "validation": r.validation, "narrow permissions": r.narrowPermissions,
	})
	if output := r.observer.Output(); strings.Contains(output, "forbidden") {
		t.Errorf("the component's RBAC is not enough:\n%s", output)
	}
}

// sideBySide runs subtests at once. They mostly wait for ticks, which t.Parallel would let only two do at a time.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func (r running) historyLimit(t *testing.T) {
	r.create(t, manifest{name: "limit", source: "counter", metrics: promQL("limit until-4", "max"),
		timing: "metricIntervalSeconds: 5, timeRangeSeconds: 5, historyLimit: 3"})
	o := r.awaitReason(t, "limit", "EmptyResult")
	expect(t, "values", o.values("m"), "[2 3 4]")
	expect(t, "entries", len(o.Status.Metrics["m"]), "1")
	expect(t, "phase", o.Status.Phase, "Fetching")
	e := o.entry("m")
	expect(t, "entry", []any{e.TargetItem, e.Unit, e.EndTime.Sub(e.StartTime)}, "[node-1 u 5s]")
	call := r.counter.calls("limit until-4")[3]
	expect(t, "request", []any{call.Source, call.Kind, call.ResourceNames, call.MetricName, call.Unit, call.Aggregation, call.EndTime - call.StartTime},
		"[counter Node [node-1] m u [max] 5000]")
	expect(t, "the newest timestamp less the plugin's", e.Records[2].Timestamp-call.EndTime, "0")
}

func (r running) timeRange(t *testing.T) {
	r.create(t, manifest{name: "range", source: "counter", metrics: promQL("range until-4"),
		timing: "metricIntervalSeconds: 5, timeRangeSeconds: 14, historyLimit: 1"})
	expect(t, "values", r.awaitReason(t, "range", "EmptyResult").values("m"), "[3 4]")
}

func (r running) editedSpec(t *testing.T) {
	r.create(t, manifest{name: "edited", source: "prometheus", metrics: promQL("vector(1)")})
	before := r.awaitRecords(t, "edited", 2)

	r.edit(t, "edited", `{"spec": {"metric": {"metrics": {"m": {"query": "{{"}}}}}`)
	expectKept(t, before, r.awaitReason(t, "edited", "BadTemplate"))

	r.edit(t, "edited", `{"spec": {"metric": {"metricIntervalSeconds": 6, "metrics": {"m": {"query": "vector(1)"}, "added": {"unit": "", "query": "vector(5)"}}}}}`)
	o := r.awaitRecords(t, "edited", 3)
	expectKept(t, before, o)
	expect(t, "the added metric", o.values("added")[0], "5.000000")
	expect(t, "the window", o.entry("m").EndTime.Sub(o.entry("m").StartTime), "6s")

	r.edit(t, "edited", `{"spec": {"metric": {"historyLimit": 2, "metrics": {"added": null}}}}`)
	o = r.awaitReason(t, "edited", "Fetched")
	expect(t, "metrics and records", []int{len(o.Status.Metrics), len(o.values("m"))}, "[1 2]")

	r.edit(t, "edited", `{"spec": {"metric": {"metrics": {"m": {"query": "vector(2)"}}}}}`)
	expect(t, "the oldest value under a new query", r.awaitReason(t, "edited", "Fetched").values("m")[0], "2.000000")

	r.edit(t, "edited", `{"spec": {"source": "misspelt"}}`)
	expect(t, "the oldest value under an unknown source", r.awaitReason(t, "edited", "NoPlugin").values("m")[0], "2.000000")
}

func (r running) deletion(t *testing.T) {
	r.create(t, manifest{name: "deleted", source: "counter", metrics: promQL("deleted")})
	r.create(t, manifest{name: "held", metadata: "finalizers: [example.com/hold]", source: "counter", metrics: promQL("held")})
	for _, name := range []string{"deleted", "held"} {
		r.observer.awaitSamples(t, "[1]", "capacity_observer_indicant_ready", "indicant", name)
		r.Kubectl(t, "delete", "obi", name, "--wait=false")
		r.observer.awaitSamples(t, "[]", "capacity_observer_indicant_ready", "indicant", name)
		r.observer.awaitSamples(t, "[]", "capacity_observer_value", "indicant", name)
	}
	r.create(t, manifest{name: "clock", source: "counter", metrics: promQL("clock")})
	r.awaitRecords(t, "clock", 1)
	calls := len(r.counter.calls("deleted")) + len(r.counter.calls("held"))
	r.awaitRecords(t, "clock", 4)
	expect(t, "calls after the deletion", len(r.counter.calls("deleted"))+len(r.counter.calls("held"))-calls, "0")
}

func (r running) columnsAndMetrics(t *testing.T) {
	r.create(t, manifest{name: "shown", source: "prometheus", metrics: promQL(`load{node="{{.metadata.name}}"}`)})
	r.awaitRecords(t, "shown", 1)
	table := strings.Join(strings.Fields(r.Kubectl(t, "get", "obi", "shown")), " ")
	expectMention(t, table, "NAME SOURCE TARGET READY REASON LATEST RECORDED AGE shown prometheus node-1 True Fetched m=7 u ")
	r.observer.awaitSamples(t, "[7]", "capacity_observer_value",
		"namespace", "default", "indicant", "shown", "source", "prometheus", "metric", "m", "target", "node-1", "unit", "u")
	r.observer.awaitSamples(t, "[1 1 1 1]", "capacity_observer_plugin_up")
	r.observer.awaitSamples(t, "[1]", "capacity_observer_plugin_info", "source", "counter")
	r.observer.awaitSamples(t, "[1]", "capacity_observer_build_info")
}

func (r running) unknownSource(t *testing.T) {
	r.create(t, manifest{name: "foreign", source: "someone-elses"})
	created := r.get(t, "foreign")
	r.create(t, manifest{name: "beside-foreign", source: "counter", metrics: promQL("beside")})
	r.awaitRecords(t, "beside-foreign", 4)
	o := r.get(t, "foreign")
	expect(t, "resourceVersion", o.Metadata.ResourceVersion, created.Metadata.ResourceVersion)
	expect(t, "conditions", o.Status.Conditions, "[]")
}
