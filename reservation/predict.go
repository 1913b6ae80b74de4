package reservation

import (
	"cmp"
	"errors"
	"fmt"
)

// Machine is a Linux worker node that need not exist yet.
type Machine struct {
	CPUMillis int64
	// MemoryBytes is the nominal size, the one on the price list.
	MemoryBytes int64
	MaxPods     int64

	// ReportedMemoryBytes, if set, is the capacity that such a node reports.
	// Firmware and the kernel make it a few percent less than the nominal size.
	ReportedMemoryBytes int64
	// ENIPods, if set, is the instance type's ENI pod limit. EKS's Amazon Linux
	// images reserve memory for that many pods, whatever MaxPods is.
	ENIPods int64
	// InstanceType, if set, picks out GKE's shared-core machines.
	InstanceType string
}

// Prediction is the CPU and memory that a provider would hold back on a
// [Machine]. It leaves ephemeral storage at 0.
type Prediction struct {
	// Rule says which of the provider's rules applies, and URL where it is published.
	Rule, URL string

	Capacity, Kube, System, Eviction, Allocatable Amounts

	// Estimate says that Capacity is the nominal size, so that a real node will
	// have somewhat less memory allocatable.
	Estimate bool
	// Caveats are sentences on what else could make a real node differ.
	Caveats []string
}

// KubeAndSystem is Kube + System.
func (p Prediction) KubeAndSystem() Amounts {
	return Amounts{
		CPUMillis:   sum(p.Kube.CPUMillis, p.System.CPUMillis),
		MemoryBytes: sum(p.Kube.MemoryBytes, p.System.MemoryBytes),
	}
}

// Predict applies a provider's default policy for a Kubernetes version, such as
// "1.33" or "v1.33.2-gke.100", to a machine.
func Predict(provider Provider, kubernetesVersion string, spec Machine) (Prediction, error) {
	name, err := ParseProvider(string(provider))
	if err != nil {
		return Prediction{}, err
	}
	p := providerNamed(name)
	r, err := p.defaultRule(kubernetesVersion)
	if err != nil {
		return Prediction{}, err
	}
	if err := spec.validate(); err != nil {
		return Prediction{}, err
	}

	m := machine{
		capacity: Amounts{
			CPUMillis:   spec.CPUMillis,
			MemoryBytes: cmp.Or(spec.ReportedMemoryBytes, spec.MemoryBytes),
		},
		pods:              spec.MaxPods,
		nominalMemory:     spec.MemoryBytes,
		capacityIsNominal: spec.ReportedMemoryBytes == 0,
	}
	prediction := Prediction{Rule: r.name, URL: p.source, Capacity: m.capacity, Estimate: m.capacityIsNominal}
	if r.caveat != "" {
		prediction.Caveats = append(prediction.Caveats, r.caveat)
	}
	if p.completeMachine != nil {
		if caveat := p.completeMachine(spec, &m); caveat != "" {
			prediction.Caveats = append(prediction.Caveats, caveat)
		}
	}

	s := r.split(m)
	s.kube.StorageBytes, s.system.StorageBytes = 0, 0
	cpu, memory, _ := Node{Capacity: m.capacity}.accounts(s)
	prediction.Kube, prediction.System, prediction.Eviction = s.kube, s.system, s.eviction
	prediction.Allocatable = Amounts{
		CPUMillis:   m.capacity.CPUMillis - cpu.Expected,
		MemoryBytes: m.capacity.MemoryBytes - memory.Expected,
	}
	return prediction, nil
}

func (p *provider) defaultRule(version string) (*rule, error) {
	minor, ok := minorVersion(version)
	if !ok {
		return nil, fmt.Errorf("%q is not a Kubernetes version such as 1.33", version)
	}
	earliest := p.rules[0].from
	for i := range p.rules {
		r := &p.rules[i]
		if !r.windows && r.covers(minor) {
			return r, nil
		}
		earliest = min(earliest, r.from)
	}
	return nil, fmt.Errorf("no %s policy covers Kubernetes 1.%d: the earliest is for 1.%d", p.name, minor, earliest)
}

func (m Machine) validate() error {
	switch {
	case m.CPUMillis <= 0:
		return errors.New("CPU must be above 0")
	case m.MemoryBytes <= 0:
		return errors.New("memory must be above 0")
	case m.MaxPods <= 0:
		return errors.New("max pods must be above 0")
	case m.ENIPods < 0:
		return errors.New("the ENI pod limit must not be negative")
	case m.ReportedMemoryBytes < 0:
		return errors.New("reported memory must not be negative")
	case m.ReportedMemoryBytes > m.MemoryBytes:
		return fmt.Errorf("reported memory (%dKi) is above the nominal size (%dKi)",
			m.ReportedMemoryBytes>>10, m.MemoryBytes>>10)
	}
	return nil
}
