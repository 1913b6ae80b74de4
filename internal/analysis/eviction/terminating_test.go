package eviction_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestAPodThatDoesNotEnd(t *testing.T) {
	now := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	dueAfter := func(wait time.Duration) objects {
		pod := web(0, "")
		pod.DeletionTimestamp = new(metav1.NewTime(now.Add(wait)))
		return objects{kube.NewSnapshotHeader(now), pod}
	}
	silent := st.Node("a", "p", "x", 8)
	silent.Status.Conditions = nil
	checkEvictions(t, map[string]evictionCase{
		"within its grace period": {dueAfter(time.Hour), ""},
		"just past it":            {dueAfter(-time.Minute), ""},
		"long past it":            {dueAfter(-time.Hour), "cannot_tell past_its_grace web-0"},
		"in a file with no time":  {dueAfter(time.Hour)[1:], "cannot_tell past_its_grace web-0"},
		"on a silent node":        {objects{silent, web(0, "")}, "cannot_tell kubelet_is_silent a"},
	})
}
