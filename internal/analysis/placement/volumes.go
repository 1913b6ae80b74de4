package placement

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// volumeState is what a world knows of volumes beyond its view. The claims
// of a pod that was removed need no record, since each rule skips such pods.
type volumeState struct{ mounts []mount }

func (s volumeState) clone() volumeState { return volumeState{slices.Clip(s.mounts)} }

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

// volumeRule is the scheduler's VolumeBinding, VolumeZone, VolumeRestrictions and NodeVolumeLimits.
type volumeRule struct {
	world    *World
	pod      *Pod
	leaveOut func(what string)
	storage  *storageIndex
	reach    *reachIndex
	// isLazy marks the rule of a Probe.
	isLazy bool

	// claims has the smallest first, which is the order in which they take volumes.
	claims []*volumeClaim
	// refusal is why no node takes the pod, if that is so.
	refusal string
	// taken has the volumes that placed pods have taken.
	taken map[*corev1.PersistentVolume]bool
	// limits has an entry for each CSI driver of the claims.
	limits []*attachLimit
}

func newVolumeRule(p *Placer) rule {
	pod := p.pod.Object
	if len(p.pod.Facts.Details.ClaimPatterns) == 0 {
		return nil
	}
	r := &volumeRule{
		world: p.world, pod: p.pod, leaveOut: p.leaveOut, storage: p.world.storage(), reach: newReachIndex(p.world),
		taken: map[*corev1.PersistentVolume]bool{}, isLazy: p.isLazy,
	}
	for i := range pod.Spec.Volumes {
		c := r.findClaim(&pod.Spec.Volumes[i])
		if c != nil && r.shared(nameOf(c)) == nil {
			r.resolve(c)
			r.claims = append(r.claims, c)
		}
	}
	if len(r.claims) == 0 && r.refusal == "" {
		return nil
	}
	slices.SortStableFunc(r.claims, func(a, b *volumeClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
	for _, c := range r.claims {
		if c.isWaiting() {
			r.findOffers(c)
		}
		if c.isSinglePod() {
			r.checkUsers(c)
		}
	}
	r.findLimits()
	for _, m := range p.world.volumes.mounts {
		r.record(m)
	}
	for _, c := range r.claims {
		if c.isProvisioned {
			p.leaveOut("which nodes reach the volume that is made for claim " + c.Name)
		}
	}
	return r
}

func (r *volumeRule) refuse(format string, args ...any) {
	r.refusal = cmp.Or(r.refusal, fmt.Sprintf(format, args...))
}

// shared finds one of the claims that all replicas mount.
func (r *volumeRule) shared(name types.NamespacedName) *volumeClaim {
	for _, c := range r.claims {
		if !c.isPerReplica && nameOf(c) == name {
			return c
		}
	}
	return nil
}

func (r *volumeRule) checkUsers(c *volumeClaim) {
	if !r.world.view.EveryPod || !r.world.view.Holds(kube.VolumeFields) {
		r.leaveOut("whether another pod has claim " + c.Name)
	} else if users := r.world.usersOf(nameOf(c)); len(users) > 0 {
		r.refuse("claim %s is ReadWriteOncePod, and %s has it", c.Name, users[0].Name)
	}
}

// record takes account of a mount, of this pod or of another.
func (r *volumeRule) record(m mount) (undo func()) {
	refusal, c := r.refusal, r.shared(m.claim)
	var before volumeClaim
	if m.took != nil {
		r.taken[m.took] = true
	}
	if c != nil {
		before = *c
		c.volume, c.isProvisioned = cmp.Or(c.volume, m.took), c.isProvisioned || m.provisioned
		if c.isSinglePod() && !r.world.Nodes[m.node].Removed {
			r.refuse("claim %s is ReadWriteOncePod, and another new pod has it", c.Name)
		}
	}
	r.attach(m, 1)
	return func() {
		r.attach(m, -1)
		r.refusal = refusal
		delete(r.taken, m.took)
		if c != nil {
			*c = before
		}
	}
}

func (r *volumeRule) room(node int, most int64) (int64, Reason) {
	if r.refusal != "" {
		return 0, Volume
	}
	room, _ := r.bindingRoom(node, most)
	if room == 0 {
		return 0, Volume // which spares a Probe the count of the node's disks
	}
	reason := Volume
	for _, limit := range r.limits {
		if own := limit.room(node); own < room {
			room, reason = own, VolumeLimit
		}
	}
	if slices.ContainsFunc(r.claims, (*volumeClaim).isSinglePod) && room > 1 {
		return 1, Volume
	}
	return room, reason
}

// bindingRoom is how many replicas find a volume for each claim on a node, and the claim that then finds none.
func (r *volumeRule) bindingRoom(node int, most int64) (int64, *volumeClaim) {
	mayRunOut := false
	for _, c := range r.claims {
		if c.volume != nil && !r.world.serves(c.volume, node) {
			return 0, c
		}
		mayRunOut = mayRunOut || c.isWaiting() && !c.provisions[node]
	}
	var took []*corev1.PersistentVolume
	defer func() {
		for _, v := range took {
			delete(r.taken, v)
		}
	}()
	for room := int64(0); room < most && mayRunOut; room++ {
		mayRunOut = false
		for _, c := range r.claims {
			if !c.isWaiting() || room > 0 && !c.isPerReplica {
				continue
			}
			if v := r.offer(c, node); v != nil {
				r.taken[v], took = true, append(took, v)
			} else if !c.provisions[node] {
				return room, c
			}
			mayRunOut = mayRunOut || c.isPerReplica && !c.provisions[node]
		}
	}
	return math.MaxInt64, nil
}

// offer is the volume that a waiting claim would take on a node, or nil.
func (r *volumeRule) offer(c *volumeClaim, node int) *corev1.PersistentVolume {
	for _, v := range c.offers[node] {
		if !r.taken[v] && !c.isProvisioned {
			return v
		}
	}
	return nil
}

func (r *volumeRule) explain(node int) string {
	if r.refusal != "" {
		return r.refusal
	}
	_, c := r.bindingRoom(node, 1)
	switch {
	case c == nil:
		at := slices.IndexFunc(r.limits, func(limit *attachLimit) bool { return limit.room(node) == 0 })
		return r.limits[at].explain(node)
	case c.volume != nil:
		return "cannot reach the volume of claim " + c.Name
	case c.Annotations[kube.SelectedNodeAnnotation] != "":
		return "claim " + c.Name + " is being provisioned for " + c.Annotations[kube.SelectedNodeAnnotation]
	case canProvision(c.class):
		return "outside the allowedTopologies of StorageClass " + c.class.Name
	}
	return "no free volume for claim " + c.Name
}

func (r *volumeRule) reserve(node int) func() {
	mounts := &r.world.volumes.mounts
	before := len(*mounts)
	var undos []func()
	for _, c := range r.claims {
		m := mount{node: node, disk: c.disk}
		if !c.isPerReplica {
			m.claim = nameOf(c)
		}
		if c.isWaiting() {
			m.took = r.offer(c, node)
			m.provisioned = m.took == nil
		}
		*mounts, undos = append(*mounts, m), append(undos, r.record(m))
	}
	return func() {
		for _, undo := range slices.Backward(undos) {
			undo()
		}
		*mounts = (*mounts)[:before]
	}
}

func (r *volumeRule) couple(into *coupling) {
	takers, isWide := 0, false
	for _, c := range r.claims {
		if c.isSinglePod() {
			cluster := &topology{domainOf: make([]int32, len(r.world.Nodes))}
			into.limits = append(into.limits, domainLimit{cluster, func(int32) int64 { return 1 }})
		} else if c.isWaiting() {
			isWide = r.coupleWaiting(c, into) || isWide
		}
		if c.isWaiting() && len(c.offers) > 0 {
			takers++
		}
	}
	// One claim may take a volume that another was counted on to get.
	into.irregular = into.irregular || takers > 1 && isWide
}

// coupleWaiting reports whether the claim could take a volume that several nodes reach.
func (r *volumeRule) coupleWaiting(c *volumeClaim, into *coupling) (isWide bool) {
	provisions := slices.Contains(c.provisions, true)
	isPinned := c.Annotations[kube.SelectedNodeAnnotation] != ""
	if isPinned || c.isPerReplica && !slices.Contains(c.provisions, false) {
		return false
	}
	// A pool is the free volumes that reach the same nodes.
	pools := &topology{domainOf: slices.Repeat([]int32{noDomain}, len(r.world.Nodes))}
	var sizes []int64
	domains, overlap := map[*reach]int32{}, false
	for _, v := range r.storage.suitable(c.PersistentVolumeClaim) {
		if r.taken[v] {
			continue
		}
		reach := r.reach.of(v)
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
