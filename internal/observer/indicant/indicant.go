// Package indicant is the ObservabilityIndicant resource and the pure rules for its
// history, conditions and schedule. It does no I/O and imports only apimachinery.
package indicant

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Limits that the CRD states too. The controller holds to them even for objects stored under Arbiter's CRD.
const (
	MinInterval = 5 * time.Second
	MaxInterval = 7 * 24 * time.Hour
	MaxMetrics  = 32
)

// ArbiterFinalizer is what Arbiter's observer leaves on the objects it has handled.
const ArbiterFinalizer = "obi.finalizers.k8s.com.cn"

// Resource names the resource to the API server.
func Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{
		Group:    "arbiter.k8s.com.cn",
		Version:  "v1alpha1",
		Resource: "observabilityindicants",
	}
}

// Indicant is one ObservabilityIndicant.
type Indicant struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status"`
}

// Spec says what to fetch, about what, and from where.
type Spec struct {
	Source    string     `json:"source"`
	TargetRef TargetRef  `json:"targetRef"`
	Metric    MetricSpec `json:"metric"`
}

// TargetRef picks a Node or Pod by name, or by labels and index.
type TargetRef struct {
	Kind      string            `json:"kind"`
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels"`
	Index     int64             `json:"index"`
}

// The kinds of target.
const (
	KindNode = "Node"
	KindPod  = "Pod"
)

// HasTarget reports whether there is an object to look up.
func (r TargetRef) HasTarget() bool {
	return (r.Kind == KindNode || r.Kind == KindPod) && (r.Name != "" || len(r.Labels) > 0)
}

// MetricSpec is the metrics, how often they are fetched and how long they are kept.
type MetricSpec struct {
	IntervalSeconds  int64             `json:"metricIntervalSeconds"`
	TimeRangeSeconds int64             `json:"timeRangeSeconds"`
	HistoryLimit     int64             `json:"historyLimit"`
	Metrics          map[string]Metric `json:"metrics"`
}

// Interval is the period of the fetches and the width of their window.
func (m MetricSpec) Interval() time.Duration {
	seconds := min(max(m.IntervalSeconds, 0), int64(MaxInterval/time.Second))
	return max(MinInterval, time.Duration(seconds)*time.Second)
}

// Metric is one quantity to fetch.
type Metric struct {
	Unit         string   `json:"unit"`
	Query        string   `json:"query"`
	Aggregations []string `json:"aggregations"`
}

// Status is what the controller writes.
type Status struct {
	Phase      string      `json:"phase,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
	// Metrics holds one entry for each metric: Arbiter's readers look only at the first.
	Metrics map[string][]Entry `json:"metrics,omitempty"`
	// Target, Latest and LastRecordTime summarise Metrics for kubectl's columns.
	Target         string      `json:"target,omitempty"`
	Latest         string      `json:"latest,omitempty"`
	LastRecordTime metav1.Time `json:"lastRecordTime,omitzero"`
}

// Entry is one metric's history.
type Entry struct {
	Unit       string `json:"unit"`
	TargetItem string `json:"targetItem"`
	// TargetUID and Definition say what the records measure, so that a change is seen across a restart.
	TargetUID  string      `json:"targetUID,omitempty"`
	Definition string      `json:"definition,omitempty"`
	StartTime  metav1.Time `json:"startTime,omitzero"`
	EndTime    metav1.Time `json:"endTime,omitzero"`
	Records    []Record    `json:"records"`
}

// Record is one reading: a decimal number or JSON, at a time in Unix milliseconds.
type Record struct {
	Timestamp int64  `json:"timestamp"`
	Value     string `json:"value"`
}
