package state

import "github.com/capacity-exporter/capacity-exporter/internal/ledger"

// ScrapeView is View with each pool's packing, which only the series need.
func (s *State) ScrapeView() (*View, []ledger.Packing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.view()
	return v, s.ledger.Packings(v.Books)
}
