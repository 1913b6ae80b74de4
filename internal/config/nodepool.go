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
	MinNodes    *int                    `yaml:"minNodes"`
	MaxNodes    *int                    `yaml:"maxNodes"`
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
		pool.checkSize(c, here)
		rules[pool.Name] = ledger.PoolRules{
			Autoscaled: pool.Autoscaled, MinNodes: pool.MinNodes, MaxNodes: pool.MaxNodes, Policy: policy,
		}
	}
	return rules
}

func (p nodePool) checkSize(c *checker, here place) {
	least := or(p.MinNodes, 0)
	c.require(least >= 0, here.at("minNodes"), "must not be negative")
	if p.MaxNodes != nil {
		at := here.at("maxNodes")
		c.require(*p.MaxNodes >= 0, at, "must not be negative")
		c.require(*p.MaxNodes >= least, at, "%d is less than minNodes, which is %d", *p.MaxNodes, least)
		c.require(or(p.Autoscaled, true), at, "is an autoscaler's limit, but the pool has autoscaled: false")
	}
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
