package wire

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestReplicasShareTheirDetailsHoweverFarApartTheyArrive(t *testing.T) {
	const workloads = 10_000
	r := &Reader{FactsOf: kube.FactsOf}
	read := func(workload, replica int) *kube.PodFacts {
		pod := fixture.Pod(fmt.Sprint("shop/web-", workload, "-", replica), "n", "cpu=1", "")
		pod.Labels = map[string]string{"app": fmt.Sprint("web-", workload)}
		data, err := pod.Marshal()
		reduced, ok := r.Pod(data)
		if err != nil || !ok {
			t.Fatal("it declines a plain pod", err)
		}
		return reduced.Facts()
	}
	var first []*kube.PodFacts
	for workload := range workloads {
		first = append(first, read(workload, 0))
	}
	runtime.GC()
	for workload, kept := range first {
		if second := read(workload, 1); second.Details != kept.Details || second.Name == kept.Name {
			t.Fatalf("%s and %s do not share their details", kept.Name, second.Name)
		}
	}
	// Nobody keeps these, nor the first any longer.
	for workload := range 10 * workloads {
		if read(workloads+workload, 0); workload%workloads == 0 {
			runtime.GC()
		}
	}
	if remembered := len(r.keptShapes.entries); remembered > 5*workloads {
		t.Errorf("it still remembers %d shapes", remembered)
	}
}
