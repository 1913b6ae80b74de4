//go:build e2e

package observer_test

import (
	"cmp"
	"fmt"
	"testing"
)

// fault is an indicant that can fetch nothing, with its condition's reason and part of its message.
type fault struct {
	manifest
	reason, message string
}

// expectFaults creates the indicants, with this source unless they name another.
func (c *cluster) expectFaults(t *testing.T, source string, faults []fault) {
	t.Helper()
	for _, f := range faults {
		f.source = cmp.Or(f.source, source)
		c.create(t, f.manifest)
	}
	for _, f := range faults {
		o := c.awaitReason(t, f.name, f.reason)
		expectMention(t, o.Status.Conditions[0].Message, f.message)
		expect(t, f.name+"'s metrics", len(o.Status.Metrics), "0")
	}
}

func (r running) faults(t *testing.T) {
	cases := []fault{
		{manifest{name: "syntax", metrics: promQL(`load{node="{{.metadata.name"}`)}, "BadTemplate", "query:1"},
		{manifest{name: "missing", metrics: promQL(`load{node="{{.metadata.labels.zone}}"}`)}, "BadTemplate", `no entry for key "zone"`},
		{manifest{name: "unquoted", metrics: promQL(`{{.metadata.name}}`)}, "BadTemplate", "put it in quotes"},
		{manifest{name: "targetless", target: "kind: None", metrics: promQL(`"{{.metadata.name}}"`)}, "BadTemplate", "has no target"},
		{manifest{name: "aggregation", metrics: promQL("load", "p99")}, "UnsupportedAggregation", `"p99" is not one of avg, max, min`},
		{manifest{name: "empty", metrics: promQL("no_such_metric")}, "EmptyResult", "matched no series"},
		{manifest{name: "empty-json", target: "kind: None", metrics: promQL("no_such_metric")}, "EmptyResult", "matched no series"},
		{manifest{name: "nan", metrics: promQL("vector(0) / 0")}, "NotANumber", "NaN"},
		{manifest{name: "nan-json", target: "kind: None", metrics: promQL("vector(0) / 0")}, "NotANumber", "NaN"},
		{manifest{name: "promql", metrics: promQL("sum(")}, "FetchFailed", "parse error"},
		{manifest{name: "hung", source: "counter", metrics: promQL("hang")}, "Timeout", "in time"},
		{manifest{name: "nothing", metrics: " "}, "InvalidSpec", "no metric"},
	}
	r.expectFaults(t, "prometheus", cases)
	for _, c := range cases {
		r.observer.awaitSamples(t, "[0]", "capacity_observer_indicant_ready", "indicant", c.name, "reason", c.reason)
	}

	lasting := r.get(t, "empty")
	r.create(t, manifest{name: "bystander", source: "prometheus", metrics: promQL("vector(1)")})
	r.awaitRecords(t, "bystander", 3)
	expect(t, "the resourceVersion under a lasting fault", r.get(t, "empty").Metadata.ResourceVersion, lasting.Metadata.ResourceVersion)
}

func (r running) oneBadMetric(t *testing.T) {
	r.create(t, manifest{name: "partial", source: "counter", metrics: promQL("partial until-4") + ", good: {unit: u, query: partial}"})
	o := r.await(t, "partial", func(o object) bool { return len(o.values("good")) >= 6 })
	expect(t, "reason", o.reason(), "EmptyResult")
	expectMention(t, o.Status.Conditions[0].Message, `metric "m"`)
	expect(t, "the failing metric's history", o.values("m"), "[1 2 3 4]")
	r.observer.awaitSamples(t, "[]", "capacity_observer_value", "indicant", "partial", "metric", "m")
}

func (r running) validation(t *testing.T) {
	for _, c := range []struct {
		interval, timeRange, limit int64
		field                      string
	}{
		{0, 60, 1, "metricIntervalSeconds"}, {1 << 62, 60, 1, "metricIntervalSeconds"},
		{5, 60, 0, "historyLimit"}, {5, 60, 1001, "historyLimit"},
		{5, -1, 1, "timeRangeSeconds"}, {5, 1 << 62, 1, "timeRangeSeconds"},
	} {
		timing := fmt.Sprintf("metricIntervalSeconds: %d, timeRangeSeconds: %d, historyLimit: %d", c.interval, c.timeRange, c.limit)
		result := r.TryKubectl(t, manifest{name: "refused", source: "counter", timing: timing}.String(), "create", "-f", "-")
		expectMention(t, result.Stderr, "spec.metric."+c.field+": Invalid value")
	}
}
