package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Why a claim keeps its pod off every node. The first name is the claim's.
const (
	ClaimMissing        finding.Cause = "claim_missing"
	ClaimDeleted        finding.Cause = "claim_deleted"
	ClaimLost           finding.Cause = "claim_lost"
	ClaimUnbound        finding.Cause = "claim_unbound"
	ClaimNotYetBound    finding.Cause = "claim_not_yet_bound"
	VolumeMissing       finding.Cause = "volume_missing"
	VolumeUnsuitable    finding.Cause = "volume_unsuitable"
	NoStorageClass      finding.Cause = "no_storage_class"
	StorageClassMissing finding.Cause = "storage_class_missing"
	NoProvisioner       finding.Cause = "no_provisioner"
)

// What cannot be checked of a claim.
const (
	VolumeUnchecked     finding.Cause = "volume_unchecked"
	ClaimNotInFile      finding.Cause = "claim_not_in_file"
	StorageClassNotRead finding.Cause = "storage_class_not_read"
	VolumeNotRead       finding.Cause = "volume_not_read"
	TemplateNamesVolume finding.Cause = "template_names_volume"
	BindsImmediately    finding.Cause = "binds_immediately"
	StorageCapacity     finding.Cause = "storage_capacity"
)

// volumeClaim is one of a pod's PersistentVolumeClaims. With no volume and no class, it rules out no node.
type volumeClaim struct {
	*corev1.PersistentVolumeClaim
	// isPerReplica marks a template, from which each replica gets a claim. The replicas share any other.
	isPerReplica bool
	// isNew marks a claim that the cluster does not have yet.
	isNew bool
	// disk is what counts against a node's attach limit.
	disk     disk
	attaches attaching

	// volume is set once the claim is bound.
	volume *corev1.PersistentVolume
	// class is set if the claim waits for its first consumer. By node, offers then has the volumes that
	// it could take, smallest first, and provisions says whether one could be made.
	class      *storagev1.StorageClass
	offers     map[int][]*corev1.PersistentVolume
	provisions []bool
	// isProvisioned marks a shared claim for which a placed pod has had a volume made.
	isProvisioned bool
}

func (c *volumeClaim) isWaiting() bool { return c.class != nil && c.volume == nil }

func (c *volumeClaim) isSinglePod() bool {
	return !c.isPerReplica && slices.Contains(c.Spec.AccessModes, corev1.ReadWriteOncePod)
}

// findClaim returns nil if the volume has no claim, or if nothing is known of it.
func (f *volumeFilter) findClaim(v *corev1.Volume) *volumeClaim {
	pod, claims := f.pod.Facts, &f.storage.claims
	name := types.NamespacedName{Namespace: pod.Namespace, Name: kube.ClaimName(pod.Name, v)}
	existing := claims.byName[name]
	at := slices.IndexFunc(f.pod.ClaimTemplates, func(t corev1.PersistentVolumeClaim) bool { return t.Name == v.Name })
	switch {
	case name.Name == "":
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil && (existing == nil || !f.pod.Exists):
		template := v.Ephemeral.VolumeClaimTemplate
		claim := f.storage.newClaim(name, template.Annotations, &template.Spec)
		return &volumeClaim{PersistentVolumeClaim: claim, isNew: true, isPerReplica: true}
	case name.Name == kube.InlineDisk, f.pod.SkipsScheduler(),
		f.pod.Exists && !f.snapshot.View.Holds(kube.VolumeFields):
		f.leaveOut(VolumeUnchecked.With(v.Name))
	case !claims.coverage.HasObjects():
		f.addGap(claims.unread())
	case at >= 0 && (name.Name == v.Name || existing == nil):
		template := &f.pod.ClaimTemplates[at]
		claim := f.storage.newClaim(name, template.Annotations, &template.Spec)
		return &volumeClaim{PersistentVolumeClaim: claim, isNew: true, isPerReplica: name.Name == v.Name}
	case existing != nil:
		return &volumeClaim{PersistentVolumeClaim: existing, isNew: claims.isNew[name]}
	case claims.coverage == state.Complete:
		f.refuse(ClaimMissing.With(name.Name))
	default:
		f.addGap(claims.missing(ClaimNotInFile.With(name.Name)))
	}
	return nil
}

// resolve finds the volume that a claim has or is sure to get, or else the class by which it waits.
func (f *volumeFilter) resolve(c *volumeClaim) {
	s := f.storage
	reserved := s.reserved[nameOf(c)]
	reservedAt := slices.IndexFunc(reserved, func(v *corev1.PersistentVolume) bool {
		return !c.isPerReplica && kube.Suits(v, c.PersistentVolumeClaim)
	})
	class, className := s.classOf(c.PersistentVolumeClaim), kube.ClassOfClaim(c.PersistentVolumeClaim)
	waits := class != nil && class.VolumeBindingMode != nil &&
		*class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
	needsDefault := c.isNew && kube.TakesDefaultClass(c.PersistentVolumeClaim)
	switch {
	case c.DeletionTimestamp != nil:
		f.refuse(ClaimDeleted.With(c.Name))
	case c.Status.Phase == corev1.ClaimLost:
		f.refuse(ClaimLost.With(c.Name))
	case c.Spec.VolumeName != "":
		f.resolveNamedVolume(c)
	case reservedAt >= 0 && (c.isNew || waits):
		c.volume = reserved[reservedAt]
	case waits:
		c.class = class
	case class == nil && className != "" && s.classes.coverage != state.Complete:
		f.addGap(s.classes.missing(StorageClassNotRead.With(className)))
	case needsDefault && !s.classes.coverage.HasObjects():
		f.addGap(s.classes.unread())
	case c.isNew:
		f.resolveImmediate(c, class)
	default:
		f.refuse(ClaimUnbound.With(c.Name))
	}
}

func (f *volumeFilter) resolveNamedVolume(c *volumeClaim) {
	v := f.storage.volumes.named(c.Spec.VolumeName)
	switch {
	case !c.isNew && !metav1.HasAnnotation(c.ObjectMeta, kube.BindCompletedAnnotation):
		f.refuse(ClaimNotYetBound.With(c.Name, c.Spec.VolumeName))
	case v == nil && f.storage.volumes.coverage == state.Complete:
		f.refuse(VolumeMissing.With(c.Name, c.Spec.VolumeName))
	case v == nil:
		f.addGap(f.storage.volumes.missing(VolumeNotRead.With(c.Spec.VolumeName)))
	case c.isPerReplica:
		f.leaveOut(TemplateNamesVolume.With(v.Name))
	case c.isNew && !acceptsByName(v, c.PersistentVolumeClaim):
		f.refuse(VolumeUnsuitable.With(c.Name, v.Name))
	default:
		c.volume = v
	}
}

// acceptsByName reports whether a new claim gets the volume that it names. Its selector is then not read.
func acceptsByName(v *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	unselective := *claim
	unselective.Spec.Selector = nil
	return kube.Suits(v, &unselective)
}

// resolveImmediate is for a new claim that is bound before its pod is scheduled, and so with no regard to it.
func (f *volumeFilter) resolveImmediate(c *volumeClaim, class *storagev1.StorageClass) {
	s := f.storage
	offers := s.suitable(c.PersistentVolumeClaim)
	isRival := func(other *corev1.PersistentVolumeClaim) bool {
		named := other.Spec.VolumeName
		wantsIt := named == offers[0].Name || named == "" && kube.Suits(offers[0], other)
		return wantsIt && other != c.PersistentVolumeClaim
	}
	switch {
	case !s.volumes.coverage.HasObjects():
		f.addGap(s.volumes.unread())
	case len(offers) == 0 && !canProvision(class):
		f.refuse(whyNoProvisioner(c.PersistentVolumeClaim, class))
	case len(offers) == 1 && s.claims.isNew[nameOf(c)] && !slices.ContainsFunc(s.claims.all, isRival):
		c.volume = offers[0]
	default:
		f.leaveOut(BindsImmediately.With(c.Name))
	}
}

func canProvision(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != "" && class.Provisioner != kube.NoProvisioner
}

func whyNoProvisioner(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) finding.Detail {
	name := kube.ClassOfClaim(claim)
	switch {
	case name == "":
		return NoStorageClass.With(claim.Name)
	case class == nil:
		return StorageClassMissing.With(claim.Name, name)
	}
	return NoProvisioner.With(claim.Name, name)
}

// findOffers works out what each node has for a claim that waits.
func (f *volumeFilter) findOffers(c *volumeClaim) {
	selected, isSelected := c.Annotations[kube.SelectedNodeAnnotation]
	c.provisions, c.offers = make([]bool, len(f.snapshot.Nodes)), map[int][]*corev1.PersistentVolume{}
	for i := range f.snapshot.Nodes {
		node := &f.snapshot.Nodes[i]
		c.provisions[i] = canProvision(c.class) && allowsTopology(c.class, node) &&
			(!isSelected || selected == node.Name)
		if !c.provisions[i] && !isSelected && !f.storage.volumes.coverage.HasObjects() {
			f.addGap(f.storage.volumes.unread())
			c.provisions[i] = true
		}
	}
	driver := f.storage.drivers.named(kube.CSIDriverOf(c.class.Provisioner))
	if driver != nil && driver.Spec.StorageCapacity != nil && *driver.Spec.StorageCapacity {
		f.leaveOut(StorageCapacity.With(driver.Name))
	}
	if isSelected {
		return
	}
	for _, v := range f.storage.suitable(c.PersistentVolumeClaim) {
		for _, node := range f.reach.of(v).nodes {
			c.offers[node] = append(c.offers[node], v)
		}
	}
}
