package ledger

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestAPodIsKeptWholeAndSharesItsShapeWithAReplica(t *testing.T) {
	books, random := New(Rules{}), rand.New(rand.NewPCG(1, 0))
	either := func() bool { return random.IntN(2) == 0 }
	for i := range 5 * len(books.shapes) {
		pod := kube.PodFacts{Namespace: "a", Name: "p", Node: []string{"", "n"}[random.IntN(2)], Created: int64(i / 2)}
		pod.Requirements = kube.Requirements{
			{Resource: meteredResources[random.IntN(2)], Requested: random.Int64N(50), Limit: random.Int64N(50)},
		}
		pod.PodTraits = kube.PodTraits{
			PriorityClass: fmt.Sprint(
				either(),
			),
			Priority:        random.Int32N(3) - 1,
			Waiting:         kube.WaitReason(random.IntN(3)),
			Running:         either(),
			DaemonSet:       either(),
			UnlimitedCPU:    either(),
			UnlimitedMemory: either(),
		}
		replica := pod
		replica.Name, replica.Requirements = "replica", slices.Clone(pod.Requirements)
		books.PutPod(&pod)
		books.PutPod(&replica)
		kept := books.findPod("a", "p").PodShape
		if !reflect.DeepEqual(*kept, pod.PodShape) || kept != books.findPod("a", "replica").PodShape {
			t.Fatalf("%+v is kept as %+v, or apart from its replica", pod, kept)
		}
	}
}
