package ledger

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

func TestATallyOfManyResourcesAgreesWithAMap(t *testing.T) {
	const names = 40
	random := rand.New(rand.NewPCG(1, 2))
	nameOf := func(i int) amount.Resource { return amount.Resource(fmt.Sprint("example.com/r", i)) }
	var totals tally
	want := map[amount.Resource]int64{}
	for range 2000 {
		resource, sign := nameOf(random.IntN(names)), in
		if want[resource] > 0 && random.IntN(3) > 0 {
			sign = out
		}
		shape := &kube.PodShape{Requirements: kube.Requirements{{Resource: resource, Requested: 1}}}
		totals.book(&podEntry{PodShape: shape}, sign)
		want[resource] += sign

		var accounts Accounts
		for _, demand := range totals.demands() {
			accounts = append(accounts, Account{Demand: demand})
		}
		for i := range names {
			var got int64
			if account := accounts.Of(nameOf(i)); account != nil {
				got = account.Requested.Value
			}
			if got != want[nameOf(i)] {
				t.Fatalf("%s: got %d, want %d", nameOf(i), got, want[nameOf(i)])
			}
		}
	}
}
