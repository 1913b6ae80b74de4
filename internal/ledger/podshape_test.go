package ledger

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unique"
)

func TestAPodIsKeptWholeAndSharesItsShapeWithAReplica(t *testing.T) {
	books, random := New(Rules{}), rand.New(rand.NewPCG(1, 0))
	either := func() bool { return random.IntN(2) == 0 }
	for i := range 5 * len(books.shapes) {
		pod := Pod{Namespace: "a", Name: "p", Node: []string{"", "n"}[random.IntN(2)], Created: int64(i / 2)}
		pod.Claims = Claims{{Resource: meteredResources[random.IntN(2)], Requested: random.Int64N(50), Limit: random.Int64N(50)}}
		pod.podTraits = podTraits{
			standing: unique.Make(standing{priorityClass: fmt.Sprint(either())}), Waiting: WaitReason(random.IntN(3)),
			Running: either(), DaemonSet: either(), UnlimitedCPU: either(), UnlimitedMemory: either(),
		}
		replica := pod
		replica.Name, replica.Claims = "replica", slices.Clone(pod.Claims)
		books.PutPod(pod)
		books.PutPod(replica)
		if entry := books.findPod("a", "p"); !reflect.DeepEqual(entry.pod(), pod) || entry.podShape != books.findPod("a", "replica").podShape {
			t.Fatalf("%+v is kept as %+v, or apart from its replica", pod, entry.pod())
		}
	}
}
