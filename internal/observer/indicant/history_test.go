package indicant

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func example(historyLimit int64) *Indicant {
	return &Indicant{Spec: Spec{
		Source:    "s",
		TargetRef: TargetRef{Kind: KindNode, Name: "a"},
		Metric: MetricSpec{
			IntervalSeconds: 15,
			HistoryLimit:    historyLimit,
			Metrics:         map[string]Metric{"m": {Unit: "u"}},
		},
	}}
}

func nodeA() Identity { return Identity{Name: "a", UID: "uid-a"} }

// nth is the tick at n intervals that reads the value n.
func nth(n int, target Identity) Tick {
	end := time.Unix(int64(15*n), 0)
	return Tick{End: end, Target: target, Readings: map[string]Reading{
		"m": {Record: Record{Timestamp: end.UnixMilli(), Value: strconv.Itoa(n)}, Unit: "u", TargetItem: target.Name},
	}}
}

func values(status Status) string {
	var all []string
	for _, entry := range status.Metrics["m"] {
		for _, record := range entry.Records {
			all = append(all, record.Value)
		}
	}
	return strings.Join(all, " ")
}

func TestLimit(t *testing.T) {
	for _, c := range []struct{ interval, timeRange, historyLimit, want int64 }{
		{15, 3600, 1, 240}, {30, 3600, 1, 120}, {15, 0, 3, 3}, {15, 44, 1, 2}, {5, 86400, 1, 1000},
		{0, 60, 0, 12}, {15, -1, -1, 1}, {math.MaxInt64, math.MaxInt64, 1, 1000},
	} {
		spec := MetricSpec{IntervalSeconds: c.interval, TimeRangeSeconds: c.timeRange, HistoryLimit: c.historyLimit}
		got := spec.Limit()
		if int64(got) != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestTheFourthTick(t *testing.T) {
	missing := Tick{Fault: Faultf(TargetNotFound, "gone")}
	failed := func(target Identity) Tick {
		return Tick{Target: target, Readings: map[string]Reading{"m": {Fault: Faultf(EmptyResult, "none")}}}
	}
	requery := func(in *Indicant) { in.Spec.Metric.Metrics["m"] = Metric{Unit: "u", Query: "new"} }
	fromArbiter := func(in *Indicant) {
		in.Status.Metrics["m"][0].TargetUID, in.Status.Metrics["m"][0].Definition = "", ""
	}
	for name, c := range map[string]struct {
		edit func(*Indicant)
		tick Tick
		want string
	}{
		"drops the oldest":                       {nil, nth(4, nodeA()), "2 3 4"},
		"keeps all on a fault":                   {nil, failed(nodeA()), "1 2 3"},
		"keeps all while the target is missing":  {nil, missing, "1 2 3"},
		"starts afresh for a namesake":           {nil, nth(4, Identity{"a", "uid-2"}), "4"},
		"forgets the old target even on a fault": {nil, failed(Identity{"b", "uid-b"}), ""},
		"forgets when another name is missing":   {func(in *Indicant) { in.Spec.TargetRef.Name = "b" }, missing, ""},
		"starts afresh without a target": {
			func(in *Indicant) { in.Spec.TargetRef.Name = "" }, nth(4, Identity{}), "4",
		},
		"starts afresh when a new query answers": {requery, nth(4, nodeA()), "4"},
		"keeps all while a new query fails":      {requery, failed(nodeA()), "1 2 3"},
		"obeys a lower limit even on a fault": {
			func(in *Indicant) { in.Spec.Metric.HistoryLimit = 1 }, missing, "3",
		},
		"continues Arbiter's history":             {fromArbiter, nth(4, nodeA()), "2 3 4"},
		"drops Arbiter's history of another node": {fromArbiter, nth(4, Identity{"b", "uid-b"}), "4"},
	} {
		in := example(3)
		for n := 1; n <= 3; n++ {
			in.Status = in.After(nth(n, nodeA()))
		}
		if c.edit != nil {
			c.edit(in)
		}
		if got := values(in.After(c.tick)); got != c.want || values(in.Status) != "1 2 3" {
			t.Errorf("%s: got %q, want %q; the input is now %q", name, got, c.want, values(in.Status))
		}
	}
}

func TestCheck(t *testing.T) {
	for value, want := range map[string]Reason{
		"0": "", "-1.5": "", `[{"metric":{}}]`: "", "": EmptyResult, "[]": EmptyResult, "null": EmptyResult,
		"NaN": NotANumber, "+Inf": NotANumber, "1e999": NotANumber, strings.Repeat(`"`, 300_000): ResultTooLarge,
	} {
		var got Reason
		if fault := example(1).Spec.Metric.Check(Record{Value: value}); fault != nil {
			got = fault.Reason
		}
		if got != want {
			t.Errorf("%.20q: got %q, want %q", value, got, want)
		}
	}
}

func TestTransitionTimeMovesOnlyWithTheStatus(t *testing.T) {
	in := example(1)
	var got []int64
	for n, fault := range []*Fault{nil, nil, {Reason: Timeout}, {Reason: EmptyResult}, nil} {
		tick := nth(n, nodeA())
		tick.Fault = fault
		in.Status = in.After(tick)
		got = append(got, in.Status.Ready().LastTransitionTime.Unix())
	}
	if fmt.Sprint(got) != "[0 0 30 30 60]" {
		t.Errorf("got %v", got)
	}
}

func TestFaultsAreToldOnce(t *testing.T) {
	got := Tick{Readings: map[string]Reading{
		"a": {},
		"b": {Fault: Faultf(Timeout, "late")},
		"c": {Fault: Faultf(EmptyResult, "none")},
		"d": {Fault: Faultf(Timeout, "late")},
	}}.fault()
	if want := (Fault{Timeout, `metric "b", "d": late; metric "c": none`}); *got != want {
		t.Errorf("got %v, want %v", *got, want)
	}
}

func TestAnyHistoryIsOrderedAndFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	in := example(MaxRecords)
	for i := range 7 {
		in.Spec.Metric.Metrics[strconv.Itoa(i)] = Metric{}
	}
	for n := range 60 {
		tick := nth(n+10, nodeA())
		for name := range in.Spec.Metric.Metrics {
			record := Record{
				Timestamp: tick.End.UnixMilli() - random.Int64N(60_000),
				Value:     strings.Repeat(`<"`, 1+random.IntN(10_000)),
			}
			tick.Readings[name] = Reading{Record: record, Fault: in.Spec.Metric.Check(record)}
		}
		in.Status = in.After(tick)
		if encoded, err := json.Marshal(in.Status); err != nil || len(encoded) > MaxRecordBytes+8192 {
			t.Fatalf("the status takes %d bytes (%v)", len(encoded), err)
		}
		for name, entries := range in.Status.Metrics {
			records := entries[0].Records
			if reading := tick.Readings[name]; reading.Fault == nil &&
				records[len(records)-1].Value != reading.Record.Value {
				t.Fatalf("tick %d lost the newest record of %s", n, name)
			}
			for i := 1; i < len(records); i++ {
				if records[i].Timestamp < records[i-1].Timestamp {
					t.Fatalf("tick %d left %s out of order", n, name)
				}
			}
		}
	}
}
