package state

import (
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// NodeView is a View whose PodBooks has the pods of one node, whether or not every pod is kept.
// Those that are not kept have no Details.
func (s *State) NodeView(node string) *View {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.view()
	pods := s.ledger.PodsOn(node)
	for _, pod := range pods {
		kept := s.pods.byName[pod.Namespace][pod.Name]
		if kept != nil {
			pod.Details = kept.Details
		}
	}
	v.podBooks = map[string][]ledger.PodBooks{node: pods}
	return v
}
