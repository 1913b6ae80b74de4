package state

// SimulationView is View with every pod, for a state that has Options.Simulates. Its cost follows the pods.
func (s *State) SimulationView() *View {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.view()
	v.Pods, v.EveryPod, v.PodsForFit = s.simulated.grouped(), true, true
	return v
}
