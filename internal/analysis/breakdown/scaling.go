package breakdown

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Scaling is how far an autoscaler may grow a pool.
type Scaling struct {
	*ledger.Scaling
	// Limits is the autoscaler's own, summed over the pool's groups. It is empty for a pool with none.
	Limits []ledger.Ceiling
}

// IsStopped reports whether no node can be added now.
func (s *Scaling) IsStopped() bool { return s.Addable == amount.Some(0) }

func scalingOf(pool *ledger.PoolBooks) *Scaling {
	if pool.Scaling == nil {
		return nil
	}
	s := &Scaling{Scaling: pool.Scaling}
	for _, first := range s.Groups[0].Ceilings {
		sum, groups := ledger.Ceiling{Resource: first.Resource}, 0
		for _, group := range s.Groups {
			for _, c := range group.Ceilings {
				if c.Resource == sum.Resource {
					sum.Max, sum.Present = amount.Add(sum.Max, c.Max), amount.Add(sum.Present, c.Used())
					groups++
				}
			}
		}
		if groups == len(s.Groups) {
			s.Limits = append(s.Limits, sum)
		}
	}
	return s
}
