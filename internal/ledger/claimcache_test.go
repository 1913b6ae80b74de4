package ledger

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
)

func TestSharedClaimsAreAlwaysTheOnesGiven(t *testing.T) {
	var cache claimCache
	random := rand.New(rand.NewPCG(1, 0))
	for range 10 * len(cache) {
		claims := Claims{{Resource: meteredResources[random.IntN(2)], Requested: random.Int64N(200), Limit: random.Int64N(200)}}
		first, second := cache.share(claims), cache.share(slices.Clone(claims))
		if !slices.Equal(first, claims) || &first[0] != &second[0] {
			t.Fatalf("%v came back as %v at %p, then at %p", claims, first, first, second)
		}
	}
	if got := cache.share(nil).Of(amount.CPU); got.Requested != 0 {
		t.Errorf("no claims came back as %v", got)
	}
}
