package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The reason and causes of the scheduler's NodeVolumeLimits.
const (
	VolumeLimit Reason = "volume_limit"

	LacksDriver        finding.Cause = "lacks_driver"
	AttachLimitReached finding.Cause = "attach_limit_reached"
	DriverNotSure      finding.Cause = "driver_not_sure"
	OtherPodsVolumes   finding.Cause = "other_pods_volumes"
)

// disk is a volume as an attach limit counts it. It has no driver if none counts it, and no handle if it is a
// replica's own, and so unlike any other.
type disk struct{ driver, handle string }

func diskOfVolume(v *corev1.PersistentVolume) disk {
	if v.Spec.CSI == nil {
		return disk{}
	}
	return disk{v.Spec.CSI.Driver, v.Spec.CSI.VolumeHandle}
}

// diskOf counts a claim that has no volume under its class's provisioner, as the scheduler does.
func (s *storageIndex) diskOf(claim *corev1.PersistentVolumeClaim) disk {
	if v := s.volumes.named(claim.Spec.VolumeName); v != nil {
		return diskOfVolume(v)
	}
	if class := s.classOf(claim); canProvision(class) {
		return disk{kube.CSIDriverOf(class.Provisioner), nameOf(claim).String()}
	}
	return disk{}
}

// attachLimit is one CSI driver's limit on the volumes of each node.
type attachLimit struct {
	driver string
	// shared has the handles that all replicas mount, and perReplica counts the disks that each has to itself.
	shared     []string
	perReplica int64
	// isRequired marks a driver without which a node takes no pod that needs it.
	isRequired bool
	filter     *volumeFilter
	// nodes has the nodes that have been counted, and nil for one with no limit. A cycle may look at few of them.
	nodes map[int]*attachedDisks
}

// attachedDisks is what one driver has on one node.
type attachedDisks struct {
	limit int64
	// isMissing marks a node that lacks a driver which it must have.
	isMissing bool
	// mounted counts the pods of each handle, and unnamed the disks that have none.
	mounted map[string]int
	unnamed int64
	// attached has the handles of the node's VolumeAttachments that no pod of the view mounts.
	attached map[string]bool
}

func (f *volumeFilter) findLimits() {
	for _, c := range f.claims {
		c.disk = f.diskOf(c)
		if c.disk.driver == "" {
			continue
		}
		limit := f.limitOf(c.disk.driver)
		if limit == nil {
			limit = f.newAttachLimit(c.disk.driver)
			f.limits = append(f.limits, limit)
		}
		if c.isPerReplica {
			c.disk.handle = ""
			limit.perReplica++
		} else if !slices.Contains(limit.shared, c.disk.handle) {
			limit.shared = append(limit.shared, c.disk.handle)
		}
	}
}

// diskOf is zero for a claim whose driver is not sure.
func (f *volumeFilter) diskOf(c *volumeClaim) disk {
	if c.volume != nil {
		return diskOfVolume(c.volume)
	}
	if c.class == nil {
		return disk{}
	}
	own := f.storage.diskOf(c.PersistentVolumeClaim)
	drivers := map[string]bool{own.driver: true}
	for _, v := range f.storage.suitable(c.PersistentVolumeClaim) {
		drivers[diskOfVolume(v).driver] = true
	}
	for driver := range drivers {
		if len(drivers) > 1 && driver != "" && f.newAttachLimit(driver).countAll() {
			f.leaveOut(DriverNotSure.With(c.Name))
			return disk{}
		}
	}
	return own
}

func (f *volumeFilter) limitOf(driver string) *attachLimit {
	for _, limit := range f.limits {
		if limit.driver == driver {
			return limit
		}
	}
	return nil
}

func (f *volumeFilter) newAttachLimit(driver string) *attachLimit {
	s := f.storage
	limit := &attachLimit{driver: driver, filter: f, nodes: map[int]*attachedDisks{}}
	if !s.drivers.coverage.HasObjects() {
		f.addGap(s.drivers.unread())
	}
	if !s.csiNodes.coverage.HasObjects() {
		f.addGap(s.csiNodes.unread())
		return limit
	}
	object := s.drivers.named(driver)
	limit.isRequired = object != nil && object.Spec.PreventPodSchedulingIfMissing != nil &&
		*object.Spec.PreventPodSchedulingIfMissing
	return limit
}

// countAll reports whether any node has a limit.
func (l *attachLimit) countAll() (isLimited bool) {
	for node := range l.filter.snapshot.Nodes {
		isLimited = l.on(node) != nil || isLimited
	}
	return isLimited
}

// on is nil for a node with no limit.
func (l *attachLimit) on(node int) *attachedDisks {
	disks, isCounted := l.nodes[node]
	if isCounted {
		return disks
	}
	f := l.filter
	switch installed := f.storage.driverOn(f.snapshot.Nodes[node].csiNodeName(), l.driver); {
	case installed == nil && l.isRequired:
		disks = &attachedDisks{isMissing: true, mounted: map[string]int{}}
	case installed != nil && installed.Allocatable != nil && installed.Allocatable.Count != nil:
		disks = f.disksOn(node, l.driver)
		disks.limit = int64(*installed.Allocatable.Count)
	}
	for i := range f.snapshot.mounts {
		if m := &f.snapshot.mounts[i]; m.node == node && m.disk.driver == l.driver {
			disks.mount(m.disk.handle, 1)
		}
	}
	l.nodes[node] = disks
	return disks
}

func (n *Node) csiNodeName() string { return cmp.Or(n.CopyOf, n.Name) }

func (s *storageIndex) driverOn(node, driver string) *storagev1.CSINodeDriver {
	if csiNode := s.csiNodes.named(node); csiNode != nil {
		for i := range csiNode.Spec.Drivers {
			if csiNode.Spec.Drivers[i].Name == driver {
				return &csiNode.Spec.Drivers[i]
			}
		}
	}
	return nil
}

// disksOn counts the disks of the view's pods. Those of a pod that was removed are taken to be detached.
func (f *volumeFilter) disksOn(node int, driver string) *attachedDisks {
	s, view, name := f.storage, f.snapshot.View, f.snapshot.Nodes[node].Name
	if !view.EveryPod || !view.Holds(kube.VolumeFields) {
		f.leaveOut(OtherPodsVolumes.With())
	}
	if !s.attachments.coverage.HasObjects() {
		f.addGap(s.attachments.unread())
	}
	disks := &attachedDisks{mounted: map[string]int{}, attached: map[string]bool{}}
	for _, attachment := range s.attachedTo[name] {
		source := attachment.Spec.Source.PersistentVolumeName
		if source == nil || attachment.Spec.Attacher != driver {
			continue
		}
		if v := s.volumes.named(*source); v != nil && v.Spec.CSI != nil {
			disks.attached[v.Spec.CSI.VolumeHandle] = true
		}
	}
	ofView, isKnown := s.disksOnNode[name]
	if !isKnown {
		ofView = s.appendDisks(nil, view.Pods[name]...)
		s.disksOnNode[name] = ofView
	}
	all := s.appendDisks(slices.Clip(ofView), f.snapshot.Nodes[node].reboundWithClaims...)
	for nominee := range f.snapshot.nomineesAgainst(f.pod, node) {
		all = s.appendDisks(all, nominee.pod)
	}
	for _, d := range all {
		if d.isUnread {
			f.leaveOut(OtherPodsVolumes.With())
		} else if d.driver == driver {
			delete(disks.attached, d.handle)
			if !f.snapshot.hasLeft(d.pod, node) {
				disks.mounted[d.handle]++
			}
		}
	}
	return disks
}

// podDisk is the disk of another pod's claim.
type podDisk struct {
	disk
	pod      *kube.PodFacts
	isUnread bool
}

func (s *storageIndex) appendDisks(disks []podDisk, pods ...*kube.PodFacts) []podDisk {
	for _, pod := range pods {
		for name := range pod.Claims() {
			claim := s.claims.byName[types.NamespacedName{Namespace: pod.Namespace, Name: name}]
			isUnread := claim == nil && s.claims.coverage != state.Complete ||
				claim != nil && claim.Spec.VolumeName != "" && s.volumes.named(claim.Spec.VolumeName) == nil &&
					s.volumes.coverage != state.Complete
			if isUnread || name == kube.InlineDisk {
				disks = append(disks, podDisk{isUnread: true})
			} else if claim != nil {
				disks = append(disks, podDisk{disk: s.diskOf(claim), pod: pod})
			}
		}
	}
	return disks
}

// attach adds a mount to its node's disks or, with a sign of -1, takes it away. A node that has not been counted yet
// will find it in the snapshot.
func (f *volumeFilter) attach(m mount, sign int) {
	if limit := f.limitOf(m.disk.driver); limit != nil {
		limit.nodes[m.node].mount(m.disk.handle, sign)
	}
}

func (d *attachedDisks) mount(handle string, sign int) {
	switch {
	case d == nil:
	case handle == "":
		d.unnamed += int64(sign)
	case d.mounted[handle]+sign == 0:
		delete(d.mounted, handle)
	default:
		d.mounted[handle] += sign
	}
}

func (d *attachedDisks) inUse() int64 {
	count := int64(len(d.mounted)) + d.unnamed
	for handle := range d.attached {
		if d.mounted[handle] == 0 {
			count++
		}
	}
	return count
}

func (l *attachLimit) room(node int) int64 {
	disks := l.on(node)
	if disks == nil {
		return math.MaxInt64
	}
	// Until a pod mounts it, the scheduler counts a disk that is still attached both as in use and as new.
	var added, countedTwice int64
	for _, handle := range l.shared {
		if disks.mounted[handle] == 0 {
			added++
			if disks.attached[handle] {
				countedTwice++
			}
		}
	}
	free := disks.limit - disks.inUse()
	switch first := added + l.perReplica; {
	case disks.isMissing, first > 0 && first > free:
		return 0
	case l.perReplica == 0:
		return math.MaxInt64
	}
	return (free - added + countedTwice) / l.perReplica
}

func (l *attachLimit) explain(node int) finding.Detail {
	disks := l.on(node)
	if disks.isMissing {
		return LacksDriver.With(l.driver)
	}
	return AttachLimitReached.With(l.driver).Counting(disks.inUse(), disks.limit)
}
