package config

import (
	"cmp"
	"errors"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type nodePool struct {
	Name        string                  `yaml:"name"`
	Autoscaled  *bool                   `yaml:"autoscaled"`
	Reservation *reservation.PolicySpec `yaml:"reservation"`
	Price       *price                  `yaml:"price"`
}

func nodePoolRules(c *checker, list place, pools []nodePool) map[string]ledger.PoolRules {
	rules := map[string]ledger.PoolRules{}
	for i, pool := range pools {
		here := list.item(i)
		// What no label can hold would be a pool that is empty for ever.
		c.name(here.at("name"), pool.Name)
		_, twice := rules[pool.Name]
		c.require(!twice, here.at("name"), "the pool %q is named twice", pool.Name)
		policy, err := policyOf(pool.Reservation, here.at("reservation"))
		c.err = cmp.Or(c.err, err)
		rules[pool.Name] = ledger.PoolRules{Autoscaled: pool.Autoscaled, Policy: policy}
	}
	return rules
}

func policyOf(spec *reservation.PolicySpec, here place) (*reservation.Policy, error) {
	if spec == nil {
		return nil, nil
	}
	built, err := reservation.NewPolicy(*spec)
	if field, ok := errors.AsType[*reservation.FieldError](err); ok {
		return nil, here.at(field.Field).errorf("%w", field.Err)
	}
	return built, err
}
