package fit_test

import (
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func FuzzParseQuestion(f *testing.F) {
	f.Add("500m", "1Gi", "nvidia.com/gpu=1 hugepages-2Mi=2Mi", "gpu=yes:NoSchedule", "", "", "3", "shop")
	f.Add("", "", "", "", "shop/web", "", "", "")
	f.Add("1e18", "8Ei", "", "", "", "pool/class", "2147483647", "")
	view := statetest.Dump(f, node("a", "", ""), pod("shop/web", "", "cpu=1", ""))
	f.Fuzz(func(t *testing.T, cpu, memory, resources, tolerations, pending, class, replicas, namespace string) {
		question, err := fit.ParseQuestion(fit.Params{
			CPU: cpu, Memory: memory, Resources: strings.Fields(resources), Tolerations: strings.Fields(tolerations),
			Pod: pending, Class: class, Replicas: replicas, Namespace: namespace,
		}, nil)
		if err != nil {
			return
		}
		answer, err := fit.Ask(t.Context(), view, question)
		// The node has 10 slots.
		if err == nil && (answer.Fits < 0 || answer.Fits > 10 || answer.Wanted < 1) {
			t.Errorf("got %+v", answer)
		}
	})
}
