package indicant

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reason is why an indicant is or is not ready.
type Reason string

// The reasons; the CRD explains each, for kubectl explain.
const (
	Fetched                Reason = "Fetched"
	InvalidSpec            Reason = "InvalidSpec"
	NoPlugin               Reason = "NoPlugin"
	PluginUnavailable      Reason = "PluginUnavailable"
	PluginBusy             Reason = "PluginBusy"
	TargetNotFound         Reason = "TargetNotFound"
	TargetAmbiguous        Reason = "TargetAmbiguous"
	IndexOutOfRange        Reason = "IndexOutOfRange"
	LookupFailed           Reason = "LookupFailed"
	BadTemplate            Reason = "BadTemplate"
	UnsupportedAggregation Reason = "UnsupportedAggregation"
	EmptyResult            Reason = "EmptyResult"
	NotANumber             Reason = "NotANumber"
	ResultTooLarge         Reason = "ResultTooLarge"
	Timeout                Reason = "Timeout"
	FetchFailed            Reason = "FetchFailed"
)

// Fault is a failure as a condition reports it.
type Fault struct {
	Reason  Reason
	Message string
}

// Faultf makes a Fault.
func Faultf(reason Reason, format string, args ...any) *Fault {
	return &Fault{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Condition has the fields of a standard condition. It is not metav1's, whose required
// fields Arbiter's stored conditions lack.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             Reason                 `json:"reason"`
	Message            string                 `json:"message"`
	ObservedGeneration int64                  `json:"observedGeneration"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
}

const (
	readyType       = "Ready"
	maxMessageBytes = 2048
)

// Ready is the one condition that the controller keeps, or the zero Condition before its first write.
func (s Status) Ready() Condition {
	for _, condition := range s.Conditions {
		if condition.Type == readyType {
			return condition
		}
	}
	return Condition{}
}

// conditions returns the Ready condition alone. It replaces all others, such as Arbiter's log of its last fetches.
func (in *Indicant) conditions(fault *Fault, now time.Time) []Condition {
	next := Condition{
		Type:               readyType,
		Status:             metav1.ConditionTrue,
		Reason:             Fetched,
		Message:            "every metric was fetched",
		ObservedGeneration: in.Generation,
		LastTransitionTime: metav1.NewTime(now),
	}
	if fault != nil {
		next.Status = metav1.ConditionFalse
		next.Reason = fault.Reason
		next.Message = truncate(fault.Message, maxMessageBytes)
	}
	if last := in.Status.Ready(); last.Status == next.Status {
		next.LastTransitionTime = last.LastTransitionTime
	}
	return []Condition{next}
}

// Unserved is the status of an indicant whose source no plugin serves. It keeps all but the condition.
func (in *Indicant) Unserved(fault *Fault, now time.Time) Status {
	status := in.Status
	status.Conditions = in.conditions(fault, now)
	return status
}

// Abandoned reports whether the status is Ready although it has had no record for three intervals.
func (in *Indicant) Abandoned(now time.Time) bool {
	return in.Status.Ready().Status == metav1.ConditionTrue &&
		now.Sub(in.Status.LastRecordTime.Time) > 3*in.Spec.Metric.Interval()
}

// truncate limits the length of text from a plugin or a user.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
