package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The reason and causes of a pod's claims.
const (
	Volume Reason = "volume"

	VolumeOutOfReach      finding.Cause = "volume_out_of_reach"
	ProvisionedElsewhere  finding.Cause = "provisioned_elsewhere"
	OutsideTopologies     finding.Cause = "outside_topologies"
	NoFreeVolume          finding.Cause = "no_free_volume"
	ClaimInUse            finding.Cause = "claim_in_use"
	ClaimInUseByNewPod    finding.Cause = "claim_in_use_by_new_pod"
	ClaimUsersNotKnown    finding.Cause = "claim_users_not_known"
	NewVolumeReachUnknown finding.Cause = "new_volume_reach_unknown"
)

// mount is one claim of a pod that was placed.
type mount struct {
	node int
	// claim is zero for one that is the replica's own.
	claim types.NamespacedName
	disk  disk
	// A claim that waited took a volume, or had one provisioned.
	took        *corev1.PersistentVolume
	provisioned bool
}

// volumeFilter is the scheduler's VolumeBinding, VolumeZone, VolumeRestrictions and NodeVolumeLimits.
type volumeFilter struct {
	*Cycle
	storage *storageIndex
	reach   *reachIndex

	// claims has the smallest first, which is the order in which they take volumes.
	claims []*volumeClaim
	// refusal is why no node takes the pod, if that is so.
	refusal finding.Detail
	// taken has the volumes that placed pods have taken.
	taken map[*corev1.PersistentVolume]bool
	// limits has an entry for each CSI driver of the claims.
	limits []*attachLimit
}

func newVolumeFilter(cycle *Cycle) Filter {
	s, pod := cycle.snapshot, cycle.pod
	if len(pod.Facts.Details.ClaimPatterns) == 0 {
		return nil
	}
	f := &volumeFilter{
		Cycle: cycle, storage: s.storage(), reach: newReachIndex(s), taken: map[*corev1.PersistentVolume]bool{},
	}
	for i := range pod.volumes {
		c := f.findClaim(&pod.volumes[i])
		if c != nil && f.shared(nameOf(c)) == nil {
			f.resolve(c)
			c.attaches = s.attachingOfClaim(c)
			f.claims = append(f.claims, c)
		}
	}
	if len(f.claims) == 0 && f.refusal.Cause == "" {
		return nil
	}
	slices.SortStableFunc(f.claims, func(a, b *volumeClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
	for _, c := range f.claims {
		if c.isWaiting() {
			f.findOffers(c)
		}
		if c.isSinglePod() {
			f.checkUsers(c)
		}
	}
	f.findLimits()
	for i := range s.mounts {
		// Most mounts bear only on a node's limit, which counts them when that node is tried.
		if m := &s.mounts[i]; m.took != nil || f.shared(m.claim) != nil {
			f.record(*m)
		}
	}
	for _, c := range f.claims {
		if c.isProvisioned && c.attaches != attachesToOne {
			f.leaveOut(NewVolumeReachUnknown.With(c.Name))
		}
	}
	return f
}

func (f *volumeFilter) refuse(why finding.Detail) { f.refusal = cmp.Or(f.refusal, why) }

// shared finds one of the claims that all replicas mount.
func (f *volumeFilter) shared(name types.NamespacedName) *volumeClaim {
	for _, c := range f.claims {
		if !c.isPerReplica && nameOf(c) == name {
			return c
		}
	}
	return nil
}

func (f *volumeFilter) checkUsers(c *volumeClaim) {
	if !f.snapshot.View.EveryPod || !f.snapshot.View.Holds(kube.VolumeFields) {
		f.leaveOut(ClaimUsersNotKnown.With(c.Name))
	} else if users := f.snapshot.usersOf(nameOf(c)); len(users) > 0 {
		f.refuse(ClaimInUse.With(c.Name, users[0].Name))
	}
}

// record takes account of a mount, of this pod or of another.
func (f *volumeFilter) record(m mount) (undo func()) {
	refusal, c := f.refusal, f.shared(m.claim)
	var before volumeClaim
	if m.took != nil {
		f.taken[m.took] = true
	}
	if c != nil {
		before = *c
		c.volume, c.isProvisioned = cmp.Or(c.volume, m.took), c.isProvisioned || m.provisioned
		if c.isSinglePod() && !f.snapshot.Nodes[m.node].Removed {
			f.refuse(ClaimInUseByNewPod.With(c.Name))
		}
	}
	f.attach(m, 1)
	return func() {
		f.attach(m, -1)
		f.refusal = refusal
		delete(f.taken, m.took)
		if c != nil {
			*c = before
		}
	}
}

func (f *volumeFilter) room(node int, most int64) (int64, Status) {
	if f.refusal.Cause != "" {
		return 0, Status{Reason: Volume}
	}
	room, _ := f.bindingRoom(node, most)
	if room == 0 {
		return 0, Status{Reason: Volume} // which spares the count of the node's disks
	}
	reason := Volume
	for _, limit := range f.limits {
		if own := limit.room(node); own < room {
			room, reason = own, VolumeLimit
		}
	}
	if slices.ContainsFunc(f.claims, (*volumeClaim).isSinglePod) && room > 1 {
		return 1, Status{Reason: Volume}
	}
	return room, Status{Reason: reason}
}

// bindingRoom is how many replicas find a volume for each claim on a node, and the claim that then finds none.
func (f *volumeFilter) bindingRoom(node int, most int64) (int64, *volumeClaim) {
	mayRunOut := false
	for _, c := range f.claims {
		if c.volume != nil && !f.snapshot.serves(c.volume, node) {
			return 0, c
		}
		mayRunOut = mayRunOut || c.isWaiting() && !c.provisions[node]
	}
	var took []*corev1.PersistentVolume
	defer func() {
		for _, v := range took {
			delete(f.taken, v)
		}
	}()
	for room := int64(0); room < most && mayRunOut; room++ {
		mayRunOut = false
		for _, c := range f.claims {
			if !c.isWaiting() || room > 0 && !c.isPerReplica {
				continue
			}
			if v := f.offer(c, node); v != nil {
				f.taken[v], took = true, append(took, v)
			} else if !c.provisions[node] {
				return room, c
			}
			mayRunOut = mayRunOut || c.isPerReplica && !c.provisions[node]
		}
	}
	return math.MaxInt64, nil
}

// offer is the volume that a waiting claim would take on a node, or nil.
func (f *volumeFilter) offer(c *volumeClaim, node int) *corev1.PersistentVolume {
	for _, v := range c.offers[node] {
		if !f.taken[v] && !c.isProvisioned {
			return v
		}
	}
	return nil
}

func (f *volumeFilter) explain(node int) []Failure {
	if f.refusal.Cause != "" {
		return failure(Volume, OfLoad, f.refusal)
	}
	_, c := f.bindingRoom(node, 1)
	switch {
	case c == nil:
		at := slices.IndexFunc(f.limits, func(limit *attachLimit) bool { return limit.room(node) == 0 })
		return failure(VolumeLimit, OfLoad, f.limits[at].explain(node))
	case c.volume != nil:
		return failure(Volume, OfLoad, VolumeOutOfReach.With(c.Name))
	case c.Annotations[kube.SelectedNodeAnnotation] != "":
		return failure(Volume, OfLoad, ProvisionedElsewhere.With(c.Name, c.Annotations[kube.SelectedNodeAnnotation]))
	case canProvision(c.class):
		return failure(Volume, OfLoad, OutsideTopologies.With(c.class.Name))
	}
	return failure(Volume, OfLoad, NoFreeVolume.With(c.Name))
}

func (f *volumeFilter) reserve(node int) func() {
	s, before := f.snapshot, len(f.snapshot.mounts)
	s.onRevert(func() { s.mounts = s.mounts[:before] })
	var undos []func()
	for _, c := range f.claims {
		m := mount{node: node, disk: c.disk}
		if !c.isPerReplica {
			m.claim = nameOf(c)
		}
		if c.isWaiting() {
			m.took = f.offer(c, node)
			m.provisioned = m.took == nil
		}
		s.mounts, undos = append(s.mounts, m), append(undos, f.record(m))
	}
	return func() {
		for _, undo := range slices.Backward(undos) {
			undo()
		}
	}
}

func (f *volumeFilter) couple(into *coupling) {
	takers, isWide := 0, false
	for _, c := range f.claims {
		if c.isSinglePod() {
			cluster := &topology{domainOf: make([]int32, len(f.snapshot.Nodes))}
			into.limits = append(into.limits, domainLimit{cluster, func(int32) int64 { return 1 }})
		} else if c.isWaiting() && c.attaches != attachesToOne {
			isWide = f.coupleWaiting(c, into) || isWide
		}
		if c.isWaiting() && len(c.offers) > 0 {
			takers++
		}
		isShared := !c.isPerReplica && into.others.claimUsers[nameOf(c)] > 1
		into.isContested = into.isContested || isShared && (c.isSinglePod() || c.isWaiting())
	}
	into.isContested = into.isContested || takers > 0 && into.others.withClaims > 1
	if len(f.limits) > 0 {
		into.rivals = append(into.rivals, rivals{pods: into.others.withClaims - 1})
	}
	// One claim may take a volume that another was counted on to get.
	into.irregular = into.irregular || takers > 1 && isWide
}

// coupleWaiting reports whether the claim could take a volume that several nodes reach.
func (f *volumeFilter) coupleWaiting(c *volumeClaim, into *coupling) (isWide bool) {
	provisions := slices.Contains(c.provisions, true)
	isPinned := c.Annotations[kube.SelectedNodeAnnotation] != ""
	if isPinned || c.isPerReplica && !slices.Contains(c.provisions, false) {
		return false
	}
	// A pool is the free volumes that reach the same nodes.
	pools := &topology{domainOf: slices.Repeat([]int32{noDomain}, len(f.snapshot.Nodes))}
	var sizes []int64
	domains, overlap := map[*reach]int32{}, false
	for _, v := range f.storage.suitable(c.PersistentVolumeClaim) {
		if f.taken[v] {
			continue
		}
		reach := f.reach.of(v)
		if _, known := domains[reach]; !known {
			domains[reach], sizes = int32(len(sizes)), append(sizes, 0)
			for _, node := range reach.nodes {
				overlap = overlap || pools.domainOf[node] != noDomain
				pools.domainOf[node] = domains[reach]
			}
		}
		sizes[domains[reach]]++
		isWide = isWide || len(reach.nodes) > 1
	}
	switch {
	case overlap, provisions && !c.isPerReplica:
		// The scheduler may take any of equal volumes, and only the driver knows which nodes will reach a new one.
		into.irregular, into.unknowable = true, true
	case !c.isPerReplica:
		into.sameDomain = append(into.sameDomain, pools)
	case isWide && provisions:
		into.irregular = true
	case isWide:
		into.limits = append(into.limits, domainLimit{pools, func(domain int32) int64 { return sizes[domain] }})
	}
	return isWide
}
