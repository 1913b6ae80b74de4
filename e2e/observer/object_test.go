//go:build e2e || bench

package observer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// object is an indicant as a reader sees it. It shares no type with the product.
type object struct {
	Metadata metav1.ObjectMeta
	Status   struct {
		Phase      string
		Conditions []metav1.Condition
		Metrics    map[string][]entry
	}
}

type entry struct {
	Unit       string    `json:"unit"`
	TargetItem string    `json:"targetItem"`
	StartTime  time.Time `json:"startTime,omitzero"`
	EndTime    time.Time `json:"endTime,omitzero"`
	Records    []record  `json:"records"`
}

type record struct {
	Timestamp int64  `json:"timestamp"`
	Value     string `json:"value"`
}

func (o object) entry(metric string) entry {
	if entries := o.Status.Metrics[metric]; len(entries) > 0 {
		return entries[0]
	}
	return entry{}
}

func (c *cluster) get(t testing.TB, name string) object {
	t.Helper()
	raw, err := c.Client.CoreV1().RESTClient().Get().AbsPath(apiPath, name).DoRaw(t.Context())
	testenv.Must(t, err)
	var o object
	testenv.Must(t, json.Unmarshal(raw, &o))
	return o
}

// seedHistory gives the metric "m" a past that would take too long to collect.
func (c *cluster) seedHistory(ctx context.Context, name string, history entry) error {
	encoded, err := json.Marshal(history)
	if err != nil {
		return err
	}
	return c.Client.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(apiPath, name, "status").
		Body(fmt.Appendf(nil, `{"status": {"metrics": {"m": [%s]}}}`, encoded)).Do(ctx).Error()
}
