package indicant

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	phaseFetching   = "Fetching"
	maxSummaryBytes = 80
	maxFaultBytes   = 512
)

// Identity tells one target from another, even one of the same name. It is zero for no target.
type Identity struct{ Name, UID string }

// Reading is the outcome of fetching one metric: a record, or a fault.
type Reading struct {
	Record           Record
	Unit, TargetItem string
	Fault            *Fault
}

// Tick is all that one round learned about an indicant.
type Tick struct {
	// End is the end of the window that was fetched.
	End    time.Time
	Target Identity
	// Fault is what kept the round from fetching anything.
	Fault    *Fault
	Readings map[string]Reading
}

// Check refuses a spec that cannot be worked on. The CRD refuses most of these, but Arbiter's did not.
func (s Spec) Check() *Fault {
	switch count := len(s.Metric.Metrics); {
	case count == 0:
		return Faultf(InvalidSpec, "spec.metric.metrics names no metric")
	case count > MaxMetrics:
		return Faultf(InvalidSpec, "spec.metric.metrics names %d metrics, and the most is %d", count, MaxMetrics)
	}
	return nil
}

// After is the status once a tick is recorded. It leaves the indicant as it is.
func (in *Indicant) After(tick Tick) Status {
	status := Status{
		Phase:      phaseFetching,
		Conditions: in.conditions(tick.fault(), tick.End),
		Metrics:    map[string][]Entry{},
	}
	var latest []string
	for _, name := range slices.Sorted(maps.Keys(in.Spec.Metric.Metrics)) {
		var entry Entry
		entries := in.Status.Metrics[name]
		if len(entries) > 0 && entries[0].mayDescribe(in.Spec.TargetRef, tick.Target) {
			entry = entries[0]
		}
		reading, fetched := tick.Readings[name]
		if fetched && reading.Fault == nil {
			entry = entry.extended(in.Spec, name, tick)
			latest = append(latest, name+"="+summary(reading))
		}
		// A reader could take an entry with no records for a load of zero.
		entry.Records = in.Spec.Metric.trim(entry.Records)
		if len(entry.Records) == 0 {
			continue
		}
		status.Metrics[name] = []Entry{entry}
		if entry.EndTime.After(status.LastRecordTime.Time) {
			status.LastRecordTime = entry.EndTime
		}
	}
	status.Target = tick.Target.Name
	status.Latest = truncate(strings.Join(latest, ", "), maxSummaryBytes)
	return status
}

// fault joins the faults of the tick's metrics under the reason of the first, and gives each message once.
func (t Tick) fault() *Fault {
	if t.Fault != nil {
		return t.Fault
	}
	var distinct []Fault
	affected := map[Fault][]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Readings)) {
		if fault := t.Readings[name].Fault; fault != nil {
			if affected[*fault] == nil {
				distinct = append(distinct, *fault)
			}
			affected[*fault] = append(affected[*fault], strconv.Quote(name))
		}
	}
	if len(distinct) == 0 {
		return nil
	}
	messages := make([]string, len(distinct))
	for i, fault := range distinct {
		names := truncate(strings.Join(affected[fault], ", "), maxFaultBytes)
		messages[i] = fmt.Sprintf("metric %s: %s", names, truncate(fault.Message, maxFaultBytes))
	}
	return &Fault{Reason: distinct[0].Reason, Message: strings.Join(messages, "; ")}
}

func summary(reading Reading) string {
	number, ok := reading.Record.Number()
	if !ok {
		return fmt.Sprintf("(%d bytes)", len(reading.Record.Value))
	}
	return strings.TrimSpace(strconv.FormatFloat(number, 'f', -1, 64) + " " + reading.Unit)
}
