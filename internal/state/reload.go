package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// SetConfig applies a configuration to the objects held, in one step. It returns the kinds that a
// watch must list again, because the new rules need more of them than was kept. Until it has,
// what rests on that is unknown.
func (s *State) SetConfig(configuration config.Config) (relist []kube.Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldIdle := s.config.Idle
	s.applyConfig(configuration)
	if !s.isWatched() {
		s.observeIdleOnce()
		return nil
	}
	if !s.pods.narrow() {
		relist = append(relist, kube.Pod)
	}
	// The owners were trimmed to the fields that the old rules named.
	kind, configured := configuration.Idle.OwnerKind()
	if configured && oldIdle != nil && oldIdle.Owner != configuration.Idle.Owner {
		*s.find(kind) = kindState{Kind: kind}
		relist = append(relist, kind)
	}
	s.publishIdle(time.Now())
	return relist
}

func (s *State) applyConfig(configuration config.Config) {
	s.idle.setRules(s.config.Idle, configuration.Idle)
	s.config = configuration
	s.ledger.SetRules(ledger.Rules{
		PoolLabels: s.options.PoolLabels, Provider: s.options.Provider, Pools: configuration.NodePools,
		Prices: configuration.Prices,
	})
	s.pods.wanted = s.wantedPods()
	if s.pods.wanted.keepsForFit() || s.pods.wanted.isTimed != nil || s.options.Simulates || s.options.TeamLabel != "" {
		s.needsDetails.Store(true)
	}

	var kinds []*kindState
	for _, kind := range s.wantedKinds() {
		k := cmp.Or(s.find(kind), &kindState{})
		k.Kind = kind
		kinds = append(kinds, k)
	}
	// What was read once cannot be read again, so it is held for a later configuration.
	for _, k := range s.kinds {
		if !s.isWatched() && !slices.Contains(kinds, k) {
			kinds = append(kinds, k)
		}
	}
	s.kinds = kinds
}

// purposes is what the answers rest on under the present configuration.
func (s *State) purposes() kube.Purpose {
	purposes := s.options.Purposes | kube.ForRequests
	if len(s.config.ResourcePools) > 0 {
		purposes |= kube.ForAdmission
	}
	if s.options.TeamLabel != "" {
		purposes |= kube.ForLabels
	}
	return purposes
}

func (s *State) keepsForReload() bool { return s.options.Reloadable && !s.isWatched() }

func (s *State) wantedKinds() []kube.Kind {
	purposes := s.purposes()
	if s.keepsForReload() {
		purposes |= kube.ForAdmission
	}
	kinds := kube.Kinds(purposes)
	if owners, configured := s.config.Idle.OwnerKind(); configured && purposes&owners.Purpose != 0 {
		kinds = append(kinds, owners)
	}
	return kinds
}

func (s *State) wantedPods() podFilter {
	wanted := podFilter{
		all:    s.options.EveryPod || s.keepsForReload(),
		forFit: s.purposes()&kube.ForAdmission != 0,
	}
	if s.timesIdleness() {
		wanted.idleSelector, wanted.isTimed = s.config.Idle.Selector, s.idle.tracker.Selects
	}
	return wanted
}
