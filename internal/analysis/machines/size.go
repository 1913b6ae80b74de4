package machines

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/reserve"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// What the size of a new type is taken to be.
const (
	PodLimitOfPool   finding.Cause = "pod_limit_of_pool"
	HiddenMemory     finding.Cause = "hidden_memory"
	NoPolicyKnown    finding.Cause = "no_policy_known"
	FollowsPolicy    finding.Cause = "follows_policy"
	KeepsDrift       finding.Cause = "keeps_drift"
	PolicyCaveat     finding.Cause = "policy_caveat"
	CurrencyOfConfig finding.Cause = "currency_of_config"
	SameGPUs         finding.Cause = "same_gpus"
	HasSpotNodes     finding.Cause = "has_spot_nodes"
)

// hiddenMemoryPercent is how much less than its nominal size a node is taken to report. Real ones are 2 to 5% under.
const hiddenMemoryPercent = 5

// machineSize is a type as a node of the pool.
type machineSize struct {
	machine.Type
	allocatable            map[amount.Resource]int64
	isPresent, isOtherArch bool
	// doubt is why the type is not known to run the pods, or nil.
	doubt *finding.Finding
}

// machine is the type as a new node has it.
func (s *machineSize) machine() *scaleup.Machine {
	labels := map[string]string{
		corev1.LabelInstanceTypeStable: s.Name, corev1.LabelInstanceType: s.Name,
		corev1.LabelArchStable: s.Arch, "beta.kubernetes.io/arch": s.Arch,
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return &scaleup.Machine{Labels: labels, Allocatable: s.allocatable}
}

// option has what follows from a count of nodes alone.
func (s *machineSize) option(nodes int) Option {
	// At the clouds' list prices a core costs about as much as 8Gi, and a GPU as 30 cores.
	bulk := amount.CPU.InBaseUnit(s.CPU) + float64(s.Memory)/(8<<30) + 30*float64(s.GPUs)
	option := Option{Type: s.Name, Nodes: nodes, Present: s.isPresent, bulk: bulk * float64(nodes)}
	if s.isOtherArch {
		option.OtherArch = s.Arch
	}
	if s.doubt != nil {
		option.Unproven, option.doubt = !s.doubt.Accepted, s.doubt
	}
	if s.Price != nil {
		option.CostPerHour = new(amount.MoneyOf(s.Price.Float() * float64(nodes)).Float())
	}
	return option
}

// machineSizer works out what pods could request of a machine in one pool.
type machineSizer struct {
	view *state.View
	pool *ledger.PoolBooks
	// model is the node whose provider, version, pod limit and disk a new type is taken to share.
	model   *ledger.NodeBooks
	present map[string]*machineSize
	// listed has the prices that the user gave for present types.
	listed map[string]*amount.Money
	// assumptions is what the sizes rest on.
	assumptions finding.List
}

func newMachineSizer(view *state.View, pool *ledger.PoolBooks) *machineSizer {
	s := &machineSizer{view: view, pool: pool, present: map[string]*machineSize{}, listed: map[string]*amount.Money{}}
	s.model = slices.MaxFunc(pool.Nodes, func(a, b *ledger.NodeBooks) int {
		return cmp.Or(cmp.Compare(b.State(), a.State()), cmp.Compare(a.Created, b.Created))
	})
	for _, node := range pool.Nodes {
		size := presentSize(node)
		known := s.present[size.Name]
		isSmaller := known == nil || size.allocatable[amount.Memory] < known.allocatable[amount.Memory]
		if isSmaller && size.Memory > 0 {
			s.present[size.Name] = size
		}
	}
	return s
}

func presentSize(node *ledger.NodeBooks) *machineSize {
	size := &machineSize{isPresent: true, allocatable: map[amount.Resource]int64{}}
	for _, account := range node.Accounts {
		size.allocatable[account.Resource] = account.Allocatable
		switch account.Resource {
		case amount.CPU:
			size.CPU = account.Capacity
		case amount.Memory:
			size.Memory = account.Capacity
		}
	}
	size.GPUs = node.Accelerators()
	size.Name = cmp.Or(node.InstanceType, machine.NameOf(size.CPU, size.Memory))
	size.Arch = node.Labels.Get(corev1.LabelArchStable)
	return size
}

// sizes has the present types, and then the others.
func (s *machineSizer) sizes(types []machine.Type) []*machineSize {
	var sizes []*machineSize
	arches := map[string]bool{"": true}
	for _, name := range slices.Sorted(maps.Keys(s.present)) {
		sizes = append(sizes, s.present[name])
		arches[cmp.Or(s.present[name].Arch, "amd64")] = true
	}
	for _, t := range types {
		if present := s.present[t.Name]; present != nil {
			s.listed[t.Name] = t.Price
			continue
		}
		size := s.newSize(t)
		size.isOtherArch = !arches[t.Arch]
		sizes = append(sizes, size)
	}
	s.pricePresentTypes()
	return sizes
}

// priceOf never gives a spot node the price of a list, which is that of a machine on demand.
func (s *machineSizer) priceOf(node *ledger.NodeBooks) *amount.Money {
	if listed := s.listed[presentSize(node).Name]; listed != nil && !node.Spot {
		return listed
	}
	if node.Price == nil {
		return nil
	}
	return &node.Price.PerHour
}

// sumOfPrices is nil unless each node has a price.
func (s *machineSizer) sumOfPrices(nodes []*ledger.NodeBooks) *float64 {
	var sum amount.Money
	for _, node := range nodes {
		price := s.priceOf(node)
		if price == nil {
			return nil
		}
		sum = sum.Plus(*price)
	}
	return new(sum.Float())
}

// pricePresentTypes takes the mean of each type's nodes, and so keeps today's share of spot nodes.
func (s *machineSizer) pricePresentTypes() {
	byType, spot := map[string][]*ledger.NodeBooks{}, int64(0)
	for _, node := range s.pool.Nodes {
		name := presentSize(node).Name
		if byType[name] = append(byType[name], node); node.Spot {
			spot++
		}
	}
	for name, size := range s.present {
		if sum := s.sumOfPrices(byType[name]); sum != nil {
			size.Price = new(amount.MoneyOf(*sum / float64(len(byType[name]))))
		}
	}
	if spot > 0 {
		s.assume(HasSpotNodes.Counting(spot))
	}
}

// addAccelerators gives a new type as much of each resource for each of its devices as the pool's nodes have.
func (s *machineSizer) addAccelerators(size *machineSize) {
	for _, account := range s.pool.Accounts {
		resource := account.Resource
		if !resource.IsAccelerator() {
			continue
		}
		size.allocatable[resource] = 0
		for _, node := range s.pool.Nodes {
			if own := node.Accounts.Of(resource); own != nil && own.Capacity > 0 {
				size.allocatable[resource] = int64(float64(size.GPUs) * float64(own.Capacity) /
					float64(max(node.Accelerators(), 1)))
				break
			}
		}
		if size.allocatable[resource] > 0 {
			s.assume(SameGPUs.With())
		}
	}
}

func (s *machineSizer) newSize(t machine.Type) *machineSize {
	size := &machineSize{Type: t, allocatable: presentSize(s.model).allocatable}
	if t.MaxPods == 0 {
		s.assume(PodLimitOfPool.Counting(size.allocatable[amount.Pods]))
	}
	spec := reservation.Machine{
		CPUMillis: t.CPU, MemoryBytes: t.Memory, ReportedMemoryBytes: t.Memory / 100 * (100 - hiddenMemoryPercent),
		MaxPods: cmp.Or(t.MaxPods, size.allocatable[amount.Pods]), ENIPods: t.MaxPods, InstanceType: t.Name,
	}
	s.assume(HiddenMemory.Counting(hiddenMemoryPercent))
	reserved := s.reserved(spec)
	size.allocatable[amount.CPU] = max(spec.CPUMillis-reserved.CPUMillis, 0)
	size.allocatable[amount.Memory] = max(spec.ReportedMemoryBytes-reserved.MemoryBytes, 0)
	size.allocatable[amount.Pods] = spec.MaxPods
	s.addAccelerators(size)
	if t.Price == nil {
		capacity := corev1.ResourceList{
			corev1.ResourceCPU:    amount.CPU.Quantity(t.CPU),
			corev1.ResourceMemory: amount.Memory.Quantity(spec.ReportedMemoryBytes),
			"nvidia.com/gpu":      amount.Pods.Quantity(t.GPUs),
		}
		if price := cost.OfMachine(s.view.Config.Prices, t.Name, capacity); price.Known() {
			size.Price = &price.PerHour
		}
	}
	return size
}

// reserved is what the pool's policy would hold back of a machine, with whatever today's nodes hold back beyond it.
func (s *machineSizer) reserved(spec reservation.Machine) reservation.Amounts {
	today := s.model.Reservation
	byPolicy, isKnown := s.predict(spec)
	if !isKnown {
		cpu, memory := amount.CPU.Human(today.CPU.Reserved()), amount.Memory.Human(today.Memory.Reserved())
		s.assume(NoPolicyKnown.With(s.model.Name, cpu, memory))
		return reservation.Amounts{CPUMillis: today.CPU.Reserved(), MemoryBytes: today.Memory.Reserved()}
	}
	s.assume(FollowsPolicy.With(today.Policy))
	byPolicy.MemoryBytes += today.Memory.HugePages
	if today.State == reservation.StateCustom {
		s.assume(KeepsDrift.With(s.model.Name))
		byPolicy.CPUMillis += max(today.CPU.Drift(), 0)
		byPolicy.MemoryBytes += max(today.Memory.Drift(), 0)
	}
	return byPolicy
}

func (s *machineSizer) predict(spec reservation.Machine) (reserved reservation.Amounts, isKnown bool) {
	capacity := reservation.Amounts{CPUMillis: spec.CPUMillis, MemoryBytes: spec.ReportedMemoryBytes}
	if policy := s.view.Config.NodePools[s.pool.Name].Policy; policy != nil {
		node := reservation.Node{Capacity: capacity, Allocatable: capacity, Pods: spec.MaxPods}
		e := reservation.Explain(node, reservation.Options{Policy: policy})
		return reservation.Amounts{CPUMillis: e.CPU.Expected, MemoryBytes: e.Memory.Expected}, true
	}
	today := s.model.Reservation
	if today.State == reservation.StateUnknown || s.model.OS == string(corev1.Windows) {
		return reserved, false
	}
	entries, err := reserve.Compare(
		[]reservation.Provider{today.Provider}, []string{s.model.KubeletVersion}, []reservation.Machine{spec})
	if err != nil {
		return reserved, false
	}
	for _, caveat := range entries[0].Caveats {
		s.assume(PolicyCaveat.With(caveat))
	}
	left := entries[0].Allocatable
	return reservation.Amounts{
		CPUMillis: capacity.CPUMillis - left.CPUMillis, MemoryBytes: capacity.MemoryBytes - left.MemoryBytes,
	}, true
}

func (s *machineSizer) assume(what finding.Detail) {
	s.assumptions = append(s.assumptions, finding.Assumption.About(what))
}

// currency is the configuration's, since a list of types names none.
func (s *machineSizer) currency(types []machine.Type) string {
	prices := s.view.Config.Prices
	if prices == nil || prices.Currency == "" {
		return ""
	}
	if slices.ContainsFunc(types, func(t machine.Type) bool { return t.Price != nil }) {
		s.assume(CurrencyOfConfig.With(prices.Currency))
	}
	return prices.Currency
}
