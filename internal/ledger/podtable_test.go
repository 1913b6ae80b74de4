package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAPodTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, names := range []int{3, 12, 500} {
		table, want := newPodTable(), map[string]*podEntry{}
		for range 20_000 {
			name := fmt.Sprint("pod-", random.IntN(names))
			entry := want[name]
			if table.find(name) != entry || table.findBytes([]byte(name)) != entry || table.count != len(want) {
				t.Fatalf("%s: found %v among %d, want %v among %d", name, table.find(name), table.count, entry, len(want))
			}
			if entry == nil {
				want[name] = &podEntry{Name: name}
				table.add(want[name])
			} else if random.IntN(3) == 0 {
				delete(want, name)
				table.remove(entry)
			}
		}
		if got := slices.Collect(table.all()); len(got) != len(want) {
			t.Errorf("%d entries are listed, want %d", len(got), len(want))
		}
	}
}
