package indicant

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// MaxRecords caps each metric's history.
	MaxRecords = 1000
	// MaxRecordBytes caps the JSON of all of an indicant's records, shared equally by its
	// metrics. With the largest spec, the object stays under etcd's 1.5 MiB.
	MaxRecordBytes = 512 << 10

	maxUnitBytes, maxNameBytes = 63, 253
)

// Limit is how many records each metric keeps.
func (m MetricSpec) Limit() int {
	inRange := m.TimeRangeSeconds / int64(m.Interval()/time.Second)
	return int(min(max(m.HistoryLimit, inRange, 1), MaxRecords))
}

func (m MetricSpec) bytesPerMetric() int { return MaxRecordBytes / max(len(m.Metrics), 1) }

// Check refuses a record that is not worth keeping, or that could not be kept.
func (m MetricSpec) Check(record Record) *Fault {
	value := strings.TrimSpace(record.Value)
	if value == "" || value == "[]" || value == "null" {
		return Faultf(EmptyResult, "the plugin returned no value")
	}
	if number, _ := strconv.ParseFloat(value, 64); math.IsNaN(number) || math.IsInf(number, 0) {
		return Faultf(NotANumber, "the value is %s", truncate(value, 32))
	}
	if size := record.size(); size > m.bytesPerMetric() {
		return Faultf(ResultTooLarge, "the result takes %d bytes and this metric's history may take %d",
			size, m.bytesPerMetric())
	}
	return nil
}

// Number is the record's value, if that is a number.
func (r Record) Number() (float64, bool) {
	number, err := strconv.ParseFloat(r.Value, 64)
	return number, err == nil
}

// size is the record's length in a JSON list.
func (r Record) size() int {
	encoded, _ := json.Marshal(r) // An integer and a string always encode.
	return len(encoded) + len(",")
}

// trim keeps the newest records that fit both caps.
func (m MetricSpec) trim(records []Record) []Record {
	records = records[max(0, len(records)-m.Limit()):]
	room := m.bytesPerMetric()
	for i, record := range slices.Backward(records) {
		room -= record.size()
		if room < 0 {
			return records[i+1:]
		}
	}
	return records
}

// definition is a digest of all in the spec that decides what a metric's records mean.
func (s Spec) definition(name string) string {
	metric := s.Metric.Metrics[name]
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", s.Source, metric.Query, metric.Unit, metric.Aggregations))
	return fmt.Sprintf("%x", digest[:8])
}

// mayDescribe reports whether the entry's records could belong to the indicant's current target.
func (e Entry) mayDescribe(ref TargetRef, target Identity) bool {
	switch {
	case !ref.HasTarget():
		return e.TargetUID == ""
	case target.UID == "":
		// The target is missing. Readers credit the records to the name in the spec, if there is one.
		return ref.Name == "" || ref.Name == e.TargetItem
	case e.TargetUID == "":
		// Arbiter's entries have no definition, and know their target only by name.
		return e.Definition == "" && e.TargetItem == target.Name
	default:
		return e.TargetUID == target.UID
	}
}

// extended is the entry with one more reading. It starts afresh when the records would mean something else.
func (e Entry) extended(spec Spec, name string, tick Tick) Entry {
	reading := tick.Readings[name]
	next := Entry{
		Unit: truncate(reading.Unit, maxUnitBytes), TargetItem: truncate(reading.TargetItem, maxNameBytes),
		TargetUID: tick.Target.UID, Definition: spec.definition(name),
		StartTime: metav1.NewTime(tick.End.Add(-spec.Metric.Interval())), EndTime: metav1.NewTime(tick.End),
	}
	sameDefinition := e.Definition == "" || e.Definition == next.Definition
	if sameDefinition && e.Unit == next.Unit && e.TargetItem == next.TargetItem {
		next.Records = slices.Clone(e.Records)
	}
	record := reading.Record
	if len(next.Records) > 0 {
		// Windows overlap after an edit, so a maximum can be older than the record before it.
		record.Timestamp = max(record.Timestamp, min(next.Records[len(next.Records)-1].Timestamp, tick.End.UnixMilli()))
	}
	next.Records = append(next.Records, record)
	return next
}
