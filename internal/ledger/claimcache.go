package ledger

import "slices"

// claimCache lets pods of one size, as replicas are, share one Claims. It
// forgets by overwriting, so it needs no count of who still holds an entry.
type claimCache [1 << cacheBits]Claims

const cacheBits = 12

func (c *claimCache) share(claims Claims) Claims {
	const scatter = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	var hash uint64
	for _, claim := range claims {
		hash = ((hash+uint64(claim.Requested))*scatter + uint64(claim.Limit)) * scatter
	}
	cached := &c[hash>>(64-cacheBits)]
	if !slices.Equal(*cached, claims) {
		*cached = claims
	}
	return *cached
}
