package config

import (
	"cmp"
	"errors"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type nodePool struct {
	Name        string  `yaml:"name"`
	Autoscaled  *bool   `yaml:"autoscaled"`
	Reservation *policy `yaml:"reservation"`
	Price       *price  `yaml:"price"`
}

type policy struct {
	Name            string   `yaml:"name"`
	Kube            reserved `yaml:"kube"`
	System          reserved `yaml:"system"`
	MemoryEviction  string   `yaml:"memoryEviction"`
	StorageEviction string   `yaml:"storageEviction"`
}

type reserved struct {
	CPU              formula `yaml:"cpu"`
	Memory           formula `yaml:"memory"`
	EphemeralStorage formula `yaml:"ephemeralStorage"`
}

type formula struct {
	Fixed  string `yaml:"fixed"`
	PerPod string `yaml:"perPod"`
	Max    string `yaml:"max"`
	Tiers  []tier `yaml:"tiers"`
}

type tier struct {
	UpTo    string  `yaml:"upTo"`
	Percent float64 `yaml:"percent"`
}

func nodePoolRules(c *checker, list place, pools []nodePool) map[string]ledger.PoolRules {
	rules := map[string]ledger.PoolRules{}
	for i, pool := range pools {
		here := list.item(i)
		// What no label can hold would be a pool that is empty for ever.
		c.name(here.at("name"), pool.Name)
		_, twice := rules[pool.Name]
		c.require(!twice, here.at("name"), "the pool %q is named twice", pool.Name)
		policy, err := pool.Reservation.build(here.at("reservation"))
		c.err = cmp.Or(c.err, err)
		rules[pool.Name] = ledger.PoolRules{Autoscaled: pool.Autoscaled, Policy: policy}
	}
	return rules
}

func (p *policy) build(here place) (*reservation.Policy, error) {
	if p == nil {
		return nil, nil
	}
	built, err := reservation.NewPolicy(reservation.PolicySpec{
		Name: p.Name, Kube: p.Kube.spec(), System: p.System.spec(),
		MemoryEviction: p.MemoryEviction, StorageEviction: p.StorageEviction,
	})
	if field, ok := errors.AsType[*reservation.FieldError](err); ok {
		return nil, here.at(field.Field).errorf("%w", field.Err)
	}
	return built, err
}

func (r reserved) spec() reservation.ReservedSpec {
	return reservation.ReservedSpec{
		CPU:              r.CPU.spec(),
		Memory:           r.Memory.spec(),
		EphemeralStorage: r.EphemeralStorage.spec(),
	}
}

func (f formula) spec() reservation.FormulaSpec {
	spec := reservation.FormulaSpec{Fixed: f.Fixed, PerPod: f.PerPod, Max: f.Max}
	for _, t := range f.Tiers {
		spec.Tiers = append(spec.Tiers, reservation.TierSpec(t))
	}
	return spec
}
