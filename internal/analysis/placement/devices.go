package placement

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

const (
	// allocatorBudget is the time that one pod's allocations may take in all. Past it the rule is left out.
	allocatorBudget = 10 * time.Second
	cachedSelectors = 64
)

// deviceRule gives each replica the devices of its resource claims, with the scheduler's own allocator.
type deviceRule struct {
	placer *Placer
	// Each replica gets a copy of every fresh claim, and all use the same shared ones.
	fresh, shared []*resourcev1.ResourceClaim
	// blocked says why no node will do.
	blocked string
	classes classLister
	// local has the slices of each node's own pools, and common those of pools that several nodes reach.
	local  map[string][]*resourcev1.ResourceSlice
	common []*resourcev1.ResourceSlice

	uses      map[types.NamespacedName]claimUse
	taken     sets.Set[structured.DeviceID]
	rooms     map[int]int64
	selectors *cel.Cache
	spent     time.Duration
	gaveUp    bool
}

func newDeviceRule(p *Placer) rule {
	entries, w := p.pod.Object.Spec.ResourceClaims, p.world
	if len(entries) == 0 {
		return nil
	}
	r := &deviceRule{placer: p, classes: classLister{}, uses: w.claimUses(), rooms: map[int]int64{}}
	isKnown := !p.pod.SkipsScheduler()
	for _, entry := range entries {
		isKnown = isKnown && r.addClaim(entry)
	}
	if r.blocked != "" {
		return r
	}
	if !isKnown || !r.readSlices() {
		r.giveUp()
		return nil
	}
	if w.devices.taken == nil {
		w.devices = deviceState{taken: sets.New[structured.DeviceID](), claims: map[types.NamespacedName]claimUse{}}
	}
	r.taken, r.selectors = maps.Clone(w.devices.taken), cel.NewCache(cachedSelectors, cel.Features{})
	for _, use := range r.uses {
		r.taken.Insert(heldDevices(use.allocation)...)
	}
	if _, coverage := objectsOf[*resourcev1.ResourceClaim](w); coverage < state.Given {
		p.leaveOut("the devices that other ResourceClaims hold")
	}
	if rules, coverage := objectsOf[*resourcev1.DeviceTaintRule](w); len(rules) > 0 || coverage == state.Unread {
		p.leaveOut("DeviceTaintRules")
	}
	if w.hasDeviceQuota(p.pod.Object.Namespace) {
		p.leaveOut("the quota on resource claims and their devices")
	}
	// Whatever has to be left out must be known before the first answer.
	for node := range w.Nodes {
		if !w.Nodes[node].Removed && len(p.pod.FilterNode(&w.Nodes[node])) == 0 {
			r.room(node, 1)
		}
	}
	return r
}

// readSlices reports whether the devices are known, and of a sort that we model.
func (r *deviceRule) readSlices() bool {
	all, coverage := objectsOf[*resourcev1.ResourceSlice](r.placer.world)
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
	r.local = map[string][]*resourcev1.ResourceSlice{}
	for _, slice := range all {
		node := nodeOf(slice)
		isElsewhere := func(other *resourcev1.ResourceSlice) bool { return nodeOf(other) != node }
		if node == "" || slices.ContainsFunc(pools[[2]string{slice.Spec.Driver, slice.Spec.Pool.Name}], isElsewhere) {
			r.common = append(r.common, slice)
		} else {
			r.local[node] = append(r.local[node], slice)
		}
	}
	return coverage >= state.Given
}

func (r *deviceRule) giveUp() {
	r.gaveUp = true
	for _, entry := range r.placer.pod.Object.Spec.ResourceClaims {
		r.placer.leaveOut("resource claim " + entry.Name)
	}
}

func (r *deviceRule) room(node int, _ int64) (int64, Reason) {
	if r.blocked != "" {
		return 0, ResourceClaim
	}
	if node >= len(r.placer.world.view.Books.Nodes) {
		r.placer.leaveOut("the devices of new nodes")
		return math.MaxInt64, ResourceClaim
	}
	room, isCached := r.rooms[node]
	if !isCached {
		room = r.countOn(node)
		r.rooms[node] = room
	}
	if r.gaveUp {
		return math.MaxInt64, ResourceClaim
	}
	return room, ResourceClaim
}

// countOn allocates until the devices run out, or until they have outlasted the node's resources.
func (r *deviceRule) countOn(node int) int64 {
	most, _ := r.placer.pod.ResourceRoom(&r.placer.world.Nodes[node])
	var count int64
	for ; count <= most; count++ {
		undo := r.take(node)
		if undo == nil {
			break
		}
		defer undo()
	}
	return count
}

// take gives one replica its devices. It returns what undoes that, or nil if the node cannot.
func (r *deviceRule) take(node int) (undo func()) {
	target, world := &r.placer.world.Nodes[node], &r.placer.world.devices
	wanted, before := slices.Clone(r.fresh), map[types.NamespacedName]claimUse{}
	for _, claim := range r.shared {
		use := r.uses[nameOfClaim(claim)]
		before[nameOfClaim(claim)] = use
		if use.allocation == nil {
			wanted = append(wanted, claim)
		} else if use.consumers >= resourcev1.ResourceClaimReservedForMaxSize || !reaches(target, use.allocation) {
			return nil
		}
	}
	results, ok := r.allocate(target, wanted)
	if !ok {
		return nil
	}
	var held []structured.DeviceID
	for i := range results {
		held = append(held, heldDevices(&results[i])...)
		if i >= len(r.fresh) {
			r.uses[nameOfClaim(wanted[i])] = claimUse{allocation: &results[i]}
		}
	}
	for name := range before {
		r.uses[name] = claimUse{allocation: r.uses[name].allocation, consumers: r.uses[name].consumers + 1}
		world.claims[name] = r.uses[name]
	}
	r.taken.Insert(held...)
	world.taken.Insert(held...)
	return func() {
		r.taken.Delete(held...)
		world.taken.Delete(held...)
		maps.Copy(r.uses, before)
		maps.Copy(world.claims, before)
	}
}

func reaches(node *Node, allocation *resourcev1.AllocationResult) bool {
	if allocation.NodeSelector == nil {
		return true
	}
	matches, _ := nodeaffinity.NewLazyErrorNodeSelector(allocation.NodeSelector).Match(node.asObject())
	return matches
}

func (r *deviceRule) allocate(node *Node, wanted []*resourcev1.ResourceClaim) ([]resourcev1.AllocationResult, bool) {
	if r.gaveUp || len(wanted) == 0 {
		return nil, !r.gaveUp
	}
	claims := make([]*resourcev1.ResourceClaim, len(wanted))
	for i, claim := range wanted {
		claims[i] = withDefaults(claim)
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), allocatorBudget-r.spent)
	defer cancel()
	features := structured.Features{
		AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
		DeviceBindingAndStatus: true,
	}
	var results []resourcev1.AllocationResult
	allocator, err := structured.NewAllocator(ctx, features, structured.AllocatedState{AllocatedDevices: r.taken},
		r.classes, slices.Concat(r.local[node.Name], r.common), r.selectors)
	if err == nil {
		results, err = allocator.Allocate(ctx, node.asObject(), claims)
	}
	r.spent += time.Since(start)
	if r.spent >= allocatorBudget || err != nil && !errors.Is(err, structured.ErrFailedAllocationOnNode) {
		r.giveUp()
	}
	return results, err == nil && len(results) == len(claims)
}

func (r *deviceRule) explain(int) string {
	return cmp.Or(r.blocked, "the devices of its resource claims cannot be allocated here")
}

func (r *deviceRule) reserve(node int) func() {
	undo := r.take(node)
	if undo == nil {
		return nil
	}
	forget := func() {
		delete(r.rooms, node)
		if len(r.shared)+len(r.common) > 0 {
			clear(r.rooms)
		}
	}
	forget()
	return func() {
		undo()
		forget()
	}
}

func (r *deviceRule) couple(c *coupling) {
	if r.blocked != "" || r.gaveUp {
		return
	}
	c.irregular = c.irregular || len(r.fresh) > 0 && len(r.common) > 0
	for _, claim := range r.shared {
		use := r.uses[nameOfClaim(claim)]
		c.irregular = c.irregular || use.allocation == nil
		c.limits = append(c.limits, domainLimit{
			topology: &topology{domainOf: make([]int32, len(r.placer.world.Nodes))},
			left:     func(int32) int64 { return max(resourcev1.ResourceClaimReservedForMaxSize-use.consumers, 0) },
		})
	}
}
