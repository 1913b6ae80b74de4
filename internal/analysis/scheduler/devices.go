package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The reason and causes of the scheduler's DynamicResources.
const (
	ResourceClaim Reason = "resource_claim"

	CannotAllocate       finding.Cause = "cannot_allocate"
	ObjectMissing        finding.Cause = "object_missing"
	ResourceClaimDeleted finding.Cause = "resource_claim_deleted"
	ClaimUnchecked       finding.Cause = "claim_unchecked"
	DeviceTaintRules     finding.Cause = "device_taint_rules"
	DeviceQuota          finding.Cause = "device_quota"
	DevicesOfNewNodes    finding.Cause = "devices_of_new_nodes"
)

const (
	// allocatorSteps is the work that one pod's allocations may take in all. Past it the filter is left out.
	allocatorSteps = 1 << 28
	// allocationSteps is what one call of the allocator costs, and choiceSteps each choice that it tries.
	allocationSteps, choiceSteps = 500, 50
	cachedSelectors              = 64
)

// deviceFilter gives each replica the devices of its resource claims, with the scheduler's own allocator.
type deviceFilter struct {
	cycle *Cycle
	// Each replica gets a copy of every fresh claim, and all use the same shared ones.
	fresh, shared []*resourcev1.ResourceClaim
	// blocked says why no node will do.
	blocked finding.Detail
	// unread is a kind that the claims need and the view lacks, if there is one.
	unread  kube.Kind
	classes classLister
	// local has the slices of each node's own pools, and common those of pools that several nodes reach.
	local  map[string][]*resourcev1.ResourceSlice
	common []*resourcev1.ResourceSlice

	uses      map[types.NamespacedName]claimUse
	taken     sets.Set[structured.DeviceID]
	rooms     map[int]int64
	selectors *cel.Cache
	spent     int
	gaveUp    bool
}

func newDeviceFilter(c *Cycle) Filter {
	entries, s := c.pod.constraints.ResourceClaims, c.snapshot
	if len(entries) == 0 {
		return nil
	}
	f := &deviceFilter{cycle: c, classes: classLister{}, uses: s.claimUses(), rooms: map[int]int64{}}
	isKnown := !c.pod.SkipsScheduler()
	for _, entry := range entries {
		isKnown = isKnown && f.addClaim(entry)
	}
	if f.blocked.Cause != "" {
		return f
	}
	if !isKnown || !f.readSlices() {
		f.giveUp()
		return nil
	}
	f.taken, f.selectors = sets.New(s.devices.taken...), cel.NewCache(cachedSelectors, cel.Features{})
	for _, use := range f.uses {
		f.taken.Insert(heldDevices(use.allocation)...)
	}
	if _, coverage := objectsOf[*resourcev1.ResourceClaim](s); coverage < state.Given {
		c.addGap(finding.UnreadWhole(kube.KindOf[*resourcev1.ResourceClaim]()))
	}
	if rules, coverage := objectsOf[*resourcev1.DeviceTaintRule](s); len(rules) > 0 {
		c.leaveOut(DeviceTaintRules.With())
	} else if coverage == state.Unread {
		c.addGap(finding.UnreadWhole(kube.KindOf[*resourcev1.DeviceTaintRule]()))
	}
	if s.hasDeviceQuota(c.pod.Facts.Namespace) {
		c.leaveOut(DeviceQuota.With())
	}
	// Whatever has to be left out must be known before the first answer.
	for node := range s.Nodes {
		if c.byNode.passes(node) && node < len(s.viewNodes) {
			f.room(node, 1)
		}
	}
	return f
}

// readSlices reports whether the devices are known, and of a sort that we model.
func (f *deviceFilter) readSlices() bool {
	all, coverage := objectsOf[*resourcev1.ResourceSlice](f.cycle.snapshot)
	pools := map[[2]string][]*resourcev1.ResourceSlice{}
	isUnmodelled := func(d resourcev1.Device) bool {
		return d.AllowMultipleAllocations != nil && *d.AllowMultipleAllocations || len(d.NodeAllocatableResources) > 0
	}
	for _, slice := range all {
		if slices.ContainsFunc(slice.Spec.Devices, isUnmodelled) {
			return false
		}
		key := [2]string{slice.Spec.Driver, slice.Spec.Pool.Name}
		pools[key] = append(pools[key], slice)
	}
	nodeOf := func(slice *resourcev1.ResourceSlice) string { return *cmp.Or(slice.Spec.NodeName, new(string)) }
	f.local = map[string][]*resourcev1.ResourceSlice{}
	for _, slice := range all {
		node := nodeOf(slice)
		isElsewhere := func(other *resourcev1.ResourceSlice) bool { return nodeOf(other) != node }
		if node == "" || slices.ContainsFunc(pools[[2]string{slice.Spec.Driver, slice.Spec.Pool.Name}], isElsewhere) {
			f.common = append(f.common, slice)
		} else {
			f.local[node] = append(f.local[node], slice)
		}
	}
	if !coverage.HasObjects() {
		f.unread = kube.KindOf[*resourcev1.ResourceSlice]()
	}
	return coverage.HasObjects()
}

func (f *deviceFilter) giveUp() {
	f.gaveUp = true
	for _, entry := range f.cycle.pod.constraints.ResourceClaims {
		if f.unread.Name != "" {
			f.cycle.addGap(finding.Unread(f.unread, ClaimUnchecked.With(entry.Name)))
		} else {
			f.cycle.leaveOut(ClaimUnchecked.With(entry.Name))
		}
	}
}

func (f *deviceFilter) room(node int, _ int64) (int64, Status) {
	if f.blocked.Cause != "" {
		return 0, Status{Reason: ResourceClaim}
	}
	if node >= len(f.cycle.snapshot.View.Books.Nodes) {
		f.cycle.leaveOut(DevicesOfNewNodes.With())
		return math.MaxInt64, Status{Reason: ResourceClaim}
	}
	room, isCached := f.rooms[node]
	if !isCached {
		room = f.countOn(node)
		f.rooms[node] = room
	}
	if f.gaveUp {
		return math.MaxInt64, Status{Reason: ResourceClaim}
	}
	return room, Status{Reason: ResourceClaim}
}

// countOn allocates until the devices run out, or until they have outlasted the node's resources.
func (f *deviceFilter) countOn(node int) int64 {
	most, _ := f.cycle.pod.ResourceRoom(&f.cycle.snapshot.Nodes[node])
	var count int64
	for ; count <= most; count++ {
		_, undo := f.take(node)
		if undo == nil {
			break
		}
		defer undo()
	}
	return count
}

// take gives one replica its devices. It returns them with what undoes that, which is nil if the node cannot.
func (f *deviceFilter) take(node int) (held []structured.DeviceID, undo func()) {
	target := &f.cycle.snapshot.Nodes[node]
	wanted, before := slices.Clone(f.fresh), map[types.NamespacedName]claimUse{}
	for _, claim := range f.shared {
		use := f.uses[nameOfClaim(claim)]
		before[nameOfClaim(claim)] = use
		if use.allocation == nil {
			wanted = append(wanted, claim)
		} else if use.consumers >= resourcev1.ResourceClaimReservedForMaxSize || !reaches(target, use.allocation) {
			return nil, nil
		}
	}
	results, ok := f.allocate(target, wanted)
	if !ok {
		return nil, nil
	}
	for i := range results {
		held = append(held, heldDevices(&results[i])...)
		if i >= len(f.fresh) {
			f.uses[nameOfClaim(wanted[i])] = claimUse{allocation: &results[i]}
		}
	}
	for name := range before {
		f.uses[name] = claimUse{allocation: f.uses[name].allocation, consumers: f.uses[name].consumers + 1}
	}
	f.taken.Insert(held...)
	return held, func() {
		f.taken.Delete(held...)
		maps.Copy(f.uses, before)
	}
}

func reaches(node *Node, allocation *resourcev1.AllocationResult) bool {
	if allocation.NodeSelector == nil {
		return true
	}
	matches, _ := nodeaffinity.NewLazyErrorNodeSelector(allocation.NodeSelector).Match(node.asObject())
	return matches
}

func (f *deviceFilter) allocate(node *Node, wanted []*resourcev1.ResourceClaim) ([]resourcev1.AllocationResult, bool) {
	if f.gaveUp || len(wanted) == 0 {
		return nil, !f.gaveUp
	}
	claims := make([]*resourcev1.ResourceClaim, len(wanted))
	for i, claim := range wanted {
		claims[i] = withDefaults(claim)
	}
	ctx := countingContext{f.cycle.snapshot.Budget.ctx, f}
	f.spend(allocationSteps)
	features := structured.Features{
		AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
		DeviceBindingAndStatus: true,
	}
	var results []resourcev1.AllocationResult
	allocator, err := structured.NewAllocator(ctx, features, structured.AllocatedState{AllocatedDevices: f.taken},
		f.classes, slices.Concat(f.local[node.Name], f.common), f.selectors)
	if err == nil {
		results, err = allocator.Allocate(ctx, node.asObject(), claims)
	}
	if f.spent >= allocatorSteps || err != nil && !errors.Is(err, structured.ErrFailedAllocationOnNode) {
		f.giveUp()
	}
	return results, err == nil && len(results) == len(claims)
}

func (f *deviceFilter) spend(steps int) {
	f.spent += steps
	f.cycle.snapshot.Budget.Spend(steps)
}

// countingContext ends the allocator's search by its work, for the allocator asks for Err at each choice.
type countingContext struct {
	context.Context
	filter *deviceFilter
}

func (c countingContext) Err() error {
	if c.filter.spend(choiceSteps); c.filter.spent >= allocatorSteps {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}

func (f *deviceFilter) explain(int) []Failure {
	return failure(ResourceClaim, OfLoad, cmp.Or(f.blocked, CannotAllocate.With()))
}

func (f *deviceFilter) reserve(node int) func() {
	held, undo := f.take(node)
	if undo == nil {
		return nil
	}
	s, before := f.cycle.snapshot, f.cycle.snapshot.devices
	s.onRevert(func() { s.devices = before })
	s.devices = deviceState{taken: slices.Concat(before.taken, held), claims: map[types.NamespacedName]claimUse{}}
	maps.Copy(s.devices.claims, before.claims)
	for _, claim := range f.shared {
		s.devices.claims[nameOfClaim(claim)] = f.uses[nameOfClaim(claim)]
	}
	forget := func() {
		delete(f.rooms, node)
		if len(f.shared)+len(f.common) > 0 {
			clear(f.rooms)
		}
	}
	forget()
	return func() {
		undo()
		forget()
	}
}

func (f *deviceFilter) couple(c *coupling) {
	if f.blocked.Cause != "" || f.gaveUp {
		return
	}
	c.isContested = c.isContested || c.others.withDevices > 1
	c.irregular = c.irregular || len(f.fresh) > 0 && len(f.common) > 0
	for _, claim := range f.shared {
		use := f.uses[nameOfClaim(claim)]
		c.irregular = c.irregular || use.allocation == nil
		c.limits = append(c.limits, domainLimit{
			topology: &topology{domainOf: make([]int32, len(f.cycle.snapshot.Nodes))},
			left:     func(int32) int64 { return max(resourcev1.ResourceClaimReservedForMaxSize-use.consumers, 0) },
		})
	}
}
