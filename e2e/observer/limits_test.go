//go:build e2e

package observer_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func (r running) byteCap(t *testing.T) {
	r.create(t, manifest{name: "huge", source: "counter", metrics: promQL("huge")})
	o := r.await(t, "huge", func(o object) bool { return len(o.values("m")) > 0 && !strings.HasSuffix(o.values("m")[0], "x1") })
	expect(t, "records of 200,000 bytes in 512 KiB", len(o.values("m")), "2")
}

// countCap starts from a full history, and a time range that asks for 17,280 records.
func (r running) countCap(t *testing.T) {
	r.create(t, manifest{name: "long", source: "nobody-yet", metrics: promQL("long until-4"),
		timing: "metricIntervalSeconds: 5, timeRangeSeconds: 86400, historyLimit: 1"})
	history := entry{Unit: "u", TargetItem: "node-1"}
	for i := range 1000 {
		history.Records = append(history.Records, record{int64(i), "old-" + strconv.Itoa(i)})
	}
	testenv.Must(t, r.seedHistory(t.Context(), "long", history))
	r.edit(t, "long", `{"spec": {"source": "counter"}}`)
	values := r.awaitReason(t, "long", "EmptyResult").values("m")
	expect(t, "count, oldest and newest", []any{len(values), values[0], values[len(values)-1]}, "[1000 old-4 4]")
}

// boundedConcurrency offers a socket twice the calls that --fetch.concurrency allows by default.
func (r running) boundedConcurrency(t *testing.T) {
	var metrics []string
	for i := range 32 {
		metrics = append(metrics, fmt.Sprintf("m%d: {unit: u, query: slow}", i))
	}
	for i := range 8 {
		r.create(t, manifest{name: fmt.Sprint("crowd-", i), source: "crowded", metrics: strings.Join(metrics, ", "),
			timing: "metricIntervalSeconds: 120, timeRangeSeconds: 0, historyLimit: 1"})
	}
	for i := range 8 {
		r.awaitReason(t, fmt.Sprint("crowd-", i), "Fetched")
	}
	expect(t, "the most calls in flight", r.crowded.mostInFlight(), "16")
}

// jitter compares slots. Without it they would coincide; by chance, twelve fall in a fifth of the interval once in five million runs.
func (r running) jitter(t *testing.T) {
	for i := range 12 {
		r.create(t, manifest{name: fmt.Sprint("spread-", i), source: "counter", metrics: promQL("spread")})
	}
	var slots []int64
	for i := range 12 {
		slots = append(slots, r.awaitRecords(t, fmt.Sprint("spread-", i), 2).entry("m").Records[1].Timestamp%5000)
	}
	if slices.Max(slots)-slices.Min(slots) < 1000 {
		t.Errorf("indicants made together are fetched together, at these milliseconds of their interval: %v", slots)
	}
}
