//go:build e2e

package observer_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// manifest describes an indicant. Unless told otherwise it keeps 100 records of the metric "m", every 5 seconds.
type manifest struct {
	name, source string
	// metadata, target, timing and metrics are fields of those parts, in YAML's flow style.
	metadata, target, timing, metrics string
}

func (m manifest) String() string {
	return fmt.Sprintf(`
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: %s, %s}
spec:
  source: %s
  targetRef: {group: "", version: v1, %s}
  metric: {%s, metrics: {%s}}
`, m.name, m.metadata, m.source, cmp.Or(m.target, "kind: Node, name: node-1"),
		cmp.Or(m.timing, "metricIntervalSeconds: 5, timeRangeSeconds: 0, historyLimit: 100"), cmp.Or(m.metrics, "m: {unit: u}"))
}

// promQL is the metric "m" with this query.
func promQL(query string, aggregations ...string) string {
	return fmt.Sprintf("m: {unit: u, query: %q, aggregations: [%s]}", query, strings.Join(aggregations, ","))
}

// create is quicker than kubectl, which matters when many tests start at once.
func (c *cluster) create(t testing.TB, m manifest) {
	t.Helper()
	testenv.Must(t, c.Client.CoreV1().RESTClient().Post().AbsPath(apiPath).Param("fieldValidation", "Strict").
		SetHeader("Content-Type", "application/yaml").Body([]byte(m.String())).Do(t.Context()).Error())
}

func (c *cluster) edit(t testing.TB, name, mergePatch string) {
	t.Helper()
	testenv.Must(t, c.Client.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(apiPath, name).Body([]byte(mergePatch)).Do(t.Context()).Error())
}

func (c *cluster) await(t testing.TB, name string, done func(object) bool) object {
	t.Helper()
	var o object
	testenv.Eventually(t, patience, func() error {
		if o = c.get(t, name); !done(o) {
			return fmt.Errorf("%s has the status %.2000s", name, fmt.Sprintf("%+v", o.Status))
		}
		return nil
	})
	return o
}

func (c *cluster) awaitReason(t testing.TB, name, reason string) object {
	t.Helper()
	return c.await(t, name, func(o object) bool { return o.reason() == reason })
}

func (c *cluster) awaitRecords(t testing.TB, name string, count int) object {
	t.Helper()
	return c.await(t, name, func(o object) bool { return o.reason() == "Fetched" && len(o.values("m")) >= count })
}

// reason is that of the one condition, once it speaks of the present spec and its status agrees.
func (o object) reason() string {
	if len(o.Status.Conditions) != 1 {
		return ""
	}
	ready := o.Status.Conditions[0]
	if ready.Type != "Ready" || ready.ObservedGeneration != o.Metadata.Generation || (ready.Status == "True") != (ready.Reason == "Fetched") {
		return ""
	}
	return ready.Reason
}

func (o object) values(metric string) []string {
	var values []string
	for _, r := range o.entry(metric).Records {
		values = append(values, r.Value)
	}
	return values
}

func expect[T any](t testing.TB, what string, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s = %v, want %s", what, got, want)
	}
}

func expectMention(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not mention %q", text, want)
	}
}

// expectKept checks that the later history starts with the whole of the earlier one.
func expectKept(t testing.TB, earlier, later object) {
	t.Helper()
	before, after := earlier.entry("m").Records, later.entry("m").Records
	if len(before) == 0 || len(after) < len(before) || fmt.Sprint(after[:len(before)]) != fmt.Sprint(before) {
		t.Errorf("the history %v became %v", before, after)
	}
}
