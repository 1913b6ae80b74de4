package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The reason and causes of a disk that attaches to one node at a time.
const (
	AttachedDisk Reason = "attached_disk"

	AttachedElsewhere  finding.Cause = "attached_elsewhere"
	AttachmentNotKnown finding.Cause = "attachment_not_known"
	MayMissItsDisk     finding.Cause = "may_miss_its_disk"
)

// attachmentFilter keeps the pods that share such a disk on one node. It is the attach-detach controller's rule, and
// the scheduler does not know it: a pod that the other filters let onto another node may be bound there, and then never
// starts. So the filter gives the most that can run, and MayMissDisk says when the scheduler need not find that.
type attachmentFilter struct {
	*Cycle
	disks []sharedDisk
}

// sharedDisk is the disk of a claim that every replica mounts.
type sharedDisk struct {
	claim types.NamespacedName
	// isSure is false if it may be a volume that any number of nodes can use.
	isSure bool
	// nodes is empty while the disk is free. It has several only if pods already wait for it in several places.
	nodes []string
}

func (d *sharedDisk) isHeldAgainst(node string) bool {
	return len(d.nodes) > 0 && !slices.Contains(d.nodes, node)
}

// newAttachmentFilter takes the claims as the volume filter has resolved them.
func newAttachmentFilter(volumes Filter) Filter {
	v, hasClaims := volumes.(*volumeFilter)
	if !hasClaims {
		return nil
	}
	s, f := v.snapshot, &attachmentFilter{Cycle: v.Cycle}
	for _, c := range v.claims {
		if c.isPerReplica || c.isSinglePod() || c.attaches == attachesFreely {
			continue
		}
		if !c.isNew && (!s.View.EveryPod || !s.View.Holds(kube.VolumeFields)) {
			f.leaveOut(ClaimUsersNotKnown.With(c.Name))
		}
		f.disks = append(f.disks, sharedDisk{nameOf(c), c.attaches == attachesToOne, s.holdersOf(c)})
	}
	if len(f.disks) == 0 {
		return nil
	}
	f.byAttachment = f
	return f
}

// holdersOf names the nodes whose pods mount a claim or, if it is attached to one of those, that one.
func (s *Snapshot) holdersOf(c *volumeClaim) (nodes []string) {
	for _, pod := range s.storage().users[nameOf(c)] {
		switch node, isKnown := s.NodeOf(pod); {
		case s.removed[pod]:
		case !isKnown:
			nodes = append(nodes, pod.Node)
		case !s.Nodes[node].Removed:
			nodes = append(nodes, s.Nodes[node].Name)
		}
	}
	for _, m := range s.mounts {
		if m.claim == nameOf(c) && !s.Nodes[m.node].Removed {
			nodes = append(nodes, s.Nodes[m.node].Name)
		}
	}
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	attachesIt := func(a *storagev1.VolumeAttachment) bool {
		name := a.Spec.Source.PersistentVolumeName
		return name != nil && *name == c.Spec.VolumeName
	}
	attached := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
		return !slices.ContainsFunc(s.storage().attachedTo[node], attachesIt)
	})
	if len(attached) > 0 {
		return attached
	}
	return nodes
}

// obstacle is a disk that another node has, or nil.
func (f *attachmentFilter) obstacle(node int) *sharedDisk {
	for i := range f.disks {
		switch d := &f.disks[i]; {
		case !d.isHeldAgainst(f.snapshot.Nodes[node].Name):
		case d.isSure:
			return d
		default:
			f.leaveOut(AttachmentNotKnown.With(d.claim.Name))
		}
	}
	return nil
}

func (f *attachmentFilter) room(node int, _ int64) (int64, Status) {
	if f.obstacle(node) != nil {
		return 0, Status{Reason: AttachedDisk}
	}
	return math.MaxInt64, Status{}
}

func (f *attachmentFilter) explain(node int) []Failure {
	d := f.obstacle(node)
	return failure(AttachedDisk, OfLoad, AttachedElsewhere.With(d.claim.Name, d.nodes[0]))
}

func (f *attachmentFilter) reserve(node int) func() {
	before := f.disks
	f.disks = slices.Clone(before)
	for i := range f.disks {
		if len(f.disks[i].nodes) == 0 {
			f.disks[i].nodes = []string{f.snapshot.Nodes[node].Name}
		}
	}
	return func() { f.disks = before }
}

func (f *attachmentFilter) couple(into *coupling) {
	for _, d := range f.disks {
		isHeld := len(d.nodes) > 0
		into.sharesDisk = into.sharesDisk || isHeld || into.others.claimUsers[d.claim] > 1
		into.oneNode = into.oneNode || d.isSure && !isHeld
	}
}

// isHeld reports whether some disk has its node already.
func (f *attachmentFilter) isHeld() bool {
	return f != nil && slices.ContainsFunc(f.disks, func(d sharedDisk) bool { return len(d.nodes) > 0 })
}

// MayMissDisk names a claim if the scheduler may bind the next replica to a node where that claim's disk cannot attach.
func (c *Cycle) MayMissDisk() (claim string, mayMiss bool) {
	return c.findMissedDisk(false)
}

// findMissedDisk looks for a node that only a disk closes. For later replicas, spread may close none.
func (c *Cycle) findMissedDisk(isForLater bool) (claim string, found bool) {
	f := c.byAttachment
	if !f.isHeld() {
		return "", false
	}
	for node := range c.snapshot.Nodes {
		if !c.mayHold(node) || c.byResources.yieldsToNominees(node) {
			continue
		}
		refuses := func(other Filter) bool {
			room, why := other.room(node, 1)
			return room == 0 && other != Filter(f) && (!isForLater || why.Scope != OfSpread)
		}
		if d := f.obstacle(node); d != nil && !slices.ContainsFunc(c.others, refuses) {
			return d.claim.Name, true
		}
	}
	return "", false
}

// attaching is on how many nodes a volume can be in use.
type attaching uint8

const (
	attachesFreely attaching = iota
	attachesToOne
	attachingNotKnown
)

// AttachedClaims names those of a pod's lasting claims whose volumes attach to one node at a time.
func (s *Snapshot) AttachedClaims(pod *kube.PodFacts) (names []string) {
	for name := range lastingClaims(pod) {
		claim := s.storage().claims.byName[types.NamespacedName{Namespace: pod.Namespace, Name: name}]
		if claim == nil || slices.Contains(names, name) {
			continue
		}
		if v := s.storage().volumes.named(claim.Spec.VolumeName); v != nil && s.attachingOf(v, claim) == attachesToOne {
			names = append(names, name)
		}
	}
	return names
}

// attachingOfClaim is, for a claim that waits, what all the volumes that it could get have in common.
func (s *Snapshot) attachingOfClaim(c *volumeClaim) attaching {
	if c.volume != nil {
		return s.attachingOf(c.volume, c.PersistentVolumeClaim)
	}
	if c.class == nil || c.isPerReplica {
		return attachesFreely
	}
	var all []attaching
	for _, v := range s.storage().suitable(c.PersistentVolumeClaim) {
		all = append(all, s.attachingOf(v, c.PersistentVolumeClaim))
	}
	// A provisioner that is no CSI driver makes NFS shares or folders on a node.
	driver := kube.CSIDriverOf(c.class.Provisioner)
	switch {
	case !canProvision(c.class):
	case isForOneNode(c.Spec.AccessModes) && (driver != c.class.Provisioner || s.storage().isCSIDriver(driver)):
		all = append(all, s.attachingOfDriver(driver, false))
	default:
		all = append(all, attachesFreely)
	}
	switch all = slices.Compact(all); len(all) {
	case 0:
		return attachesFreely
	case 1:
		return all[0]
	}
	return attachingNotKnown
}

// attachingOf goes by the volume's access modes, as the attach-detach controller does.
func (s *Snapshot) attachingOf(v *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) attaching {
	modes := v.Spec.AccessModes
	if len(modes) == 0 {
		modes = claim.Spec.AccessModes
	}
	switch {
	case !isForOneNode(modes):
	case v.Spec.CSI != nil:
		return s.attachingOfDriver(v.Spec.CSI.Driver, len(s.storage().users[nameOf(claim)]) > 0)
	case v.Spec.FC != nil: // which, once trimmed, stands for iSCSI and RBD too
		return attachesToOne
	}
	return attachesFreely
}

func isForOneNode(modes []corev1.PersistentVolumeAccessMode) bool {
	return len(modes) > 0 && !slices.Contains(modes, corev1.ReadWriteMany) &&
		!slices.Contains(modes, corev1.ReadOnlyMany)
}

// attachingOfDriver follows Kubernetes: a driver attaches unless its CSIDriver says that it does not. If that was not
// read, its VolumeAttachments tell, and so does their absence while one of its volumes is in use.
func (s *Snapshot) attachingOfDriver(name string, isInUse bool) attaching {
	x := s.storage()
	driver := x.drivers.named(name)
	switch {
	case driver != nil && driver.Spec.AttachRequired != nil && !*driver.Spec.AttachRequired:
		return attachesFreely
	case driver != nil && s.View.Holds(kube.AttachFields), driver == nil && x.drivers.coverage == state.Complete,
		x.attachers[name]:
		return attachesToOne
	case isInUse && x.attachments.coverage == state.Complete:
		return attachesFreely
	}
	return attachingNotKnown
}

func (s *storageIndex) isCSIDriver(name string) bool {
	isInstalled := func(n *storagev1.CSINode) bool { return s.driverOn(n.Name, name) != nil }
	return s.drivers.named(name) != nil || s.attachers[name] || slices.ContainsFunc(s.csiNodes.all, isInstalled)
}
