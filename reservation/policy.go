package reservation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// PolicySpec describes a reservation policy in plain data. Amounts are
// Kubernetes quantities, and an empty one is 0 unless its field says otherwise.
// Its YAML form is a node pool's reservation in the exporter's configuration.
type PolicySpec struct {
	// Name becomes [Explanation.Policy]. The default is "configured".
	Name   string       `yaml:"name"`
	Kube   ReservedSpec `yaml:"kube"`
	System ReservedSpec `yaml:"system"`
	// MemoryEviction and StorageEviction are hard eviction thresholds, each a
	// quantity or a percentage. Empty means the kubelet's default, 100Mi and 10%.
	MemoryEviction  string `yaml:"memoryEviction"`
	StorageEviction string `yaml:"storageEviction"`
}

// ReservedSpec describes kube-reserved or system-reserved.
type ReservedSpec struct {
	CPU              FormulaSpec `yaml:"cpu"`
	Memory           FormulaSpec `yaml:"memory"`
	EphemeralStorage FormulaSpec `yaml:"ephemeralStorage"`
}

// FormulaSpec is Fixed + PerPod × the node's pod capacity + Tiers of the node's
// reported capacity, and at most Max if that is set. The tiers' sum is rounded
// down to a millicore or a MiB.
type FormulaSpec struct {
	Fixed  string     `yaml:"fixed"`
	PerPod string     `yaml:"perPod"`
	Max    string     `yaml:"max"`
	Tiers  []TierSpec `yaml:"tiers"`
}

// TierSpec takes Percent of the capacity between the tier before it and UpTo,
// like a tax band. The last tier may leave UpTo empty, for all the rest.
type TierSpec struct {
	UpTo    string  `yaml:"upTo"`
	Percent float64 `yaml:"percent"`
}

// Policy is a validated [PolicySpec], made by [NewPolicy].
type Policy struct {
	name  string
	rules []rule
}

// NewPolicy validates spec. Its error is a [*FieldError].
func NewPolicy(spec PolicySpec) (*Policy, error) {
	var f fieldParser
	kube, system := f.reserved("kube", spec.Kube), f.reserved("system", spec.System)
	thresholds := eviction{
		memory:  f.threshold("memoryEviction", spec.MemoryEviction, defaultEviction.memory, parseSize),
		storage: f.threshold("storageEviction", spec.StorageEviction, defaultEviction.storage, parseSize),
	}
	if f.err != nil {
		return nil, f.err
	}
	return &Policy{name: cmp.Or(spec.Name, "configured"), rules: []rule{{
		eviction: thresholds,
		reserve:  func(m machine) (Amounts, Amounts) { return kube.of(m), system.of(m) },
	}}}, nil
}

type formulas struct{ cpu, memory, storage formula }

func (f formulas) of(m machine) Amounts {
	return Amounts{
		CPUMillis:    f.cpu.of(m.capacity.CPUMillis, m.pods, 1),
		MemoryBytes:  f.memory.of(m.capacity.MemoryBytes, m.pods, mib),
		StorageBytes: f.storage.of(m.capacity.StorageBytes, m.pods, mib),
	}
}

type formula struct {
	fixed, perPod, limit int64
	tiers                tiers
}

func (f formula) of(capacity, pods, unit int64) int64 {
	return min(sum(f.fixed, product(f.perPod, pods), f.tiers.of(capacity, unit)), f.limit)
}

func (f *fieldParser) reserved(field string, spec ReservedSpec) formulas {
	return formulas{
		cpu:     f.formula(field+".cpu", spec.CPU, parseMillis),
		memory:  f.formula(field+".memory", spec.Memory, parseSize),
		storage: f.formula(field+".ephemeralStorage", spec.EphemeralStorage, parseSize),
	}
}

func (f *fieldParser) formula(field string, spec FormulaSpec, parse func(string) (int64, error)) formula {
	result := formula{
		fixed:  f.amount(field+".fixed", spec.Fixed, parse),
		perPod: f.amount(field+".perPod", spec.PerPod, parse),
		limit:  unbounded,
	}
	if spec.Max != "" {
		result.limit = f.amount(field+".max", spec.Max, parse)
	}
	var from int64
	for i, t := range spec.Tiers {
		path, upTo := fmt.Sprintf("%s.tiers[%d]", field, i), unbounded
		if t.UpTo != "" {
			upTo = f.amount(path+".upTo", t.UpTo, parse)
		} else if i < len(spec.Tiers)-1 {
			f.fail(path+".upTo", errors.New("only the last tier may leave it out"))
		}
		if upTo <= from {
			f.fail(path+".upTo", fmt.Errorf("%q must be above 0 and above the tier before it", t.UpTo))
		}
		if inRange := t.Percent >= 0 && t.Percent <= 100; !inRange {
			f.fail(path+".percent", fmt.Errorf("%v is not from 0 to 100", t.Percent))
		}
		result.tiers = append(result.tiers, tier{upTo, int64(math.Round(t.Percent * percent))})
		from = upTo
	}
	return result
}

// parseSize refuses "512" and "512m", which people write when they mean 512Mi.
func parseSize(text string) (int64, error) {
	bytes, err := parseBytes(text)
	if err != nil {
		return 0, err
	}
	if millis, _ := parseMillis(text); millis > 0 && bytes < 100_000 && text[len(text)-1] != 'i' {
		return 0, fmt.Errorf("%q is only %d bytes: give a unit such as Mi or Gi", text, bytes)
	}
	return bytes, nil
}
