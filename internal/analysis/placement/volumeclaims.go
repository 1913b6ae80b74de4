package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// volumeClaim is one of a pod's PersistentVolumeClaims. With no volume and no class, it rules out no node.
type volumeClaim struct {
	*corev1.PersistentVolumeClaim
	// isPerReplica marks a template, from which each replica gets a claim. The replicas share any other.
	isPerReplica bool
	// isNew marks a claim that the cluster does not have yet.
	isNew bool
	// disk is what counts against a node's attach limit.
	disk disk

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
func (r *volumeRule) findClaim(v *corev1.Volume) *volumeClaim {
	pod, claims := r.pod.Object, &r.storage.claims
	name := types.NamespacedName{Namespace: pod.Namespace, Name: kube.ClaimName(pod, v)}
	existing := claims.byName[name]
	at := slices.IndexFunc(r.pod.ClaimTemplates, func(t corev1.PersistentVolumeClaim) bool { return t.Name == v.Name })
	switch {
	case name.Name == "":
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil && (existing == nil || !r.pod.Exists):
		template := v.Ephemeral.VolumeClaimTemplate
		claim := r.storage.newClaim(name, template.Annotations, &template.Spec)
		return &volumeClaim{PersistentVolumeClaim: claim, isNew: true, isPerReplica: true}
	case name.Name == kube.InlineDisk, r.pod.SkipsScheduler(), !claims.coverage.HasObjects(),
		r.pod.Exists && !r.world.view.Holds(kube.VolumeFields):
		r.leaveOut("persistent volume " + v.Name)
	case at >= 0 && (name.Name == v.Name || existing == nil):
		template := &r.pod.ClaimTemplates[at]
		claim := r.storage.newClaim(name, template.Annotations, &template.Spec)
		return &volumeClaim{PersistentVolumeClaim: claim, isNew: true, isPerReplica: name.Name == v.Name}
	case existing != nil:
		return &volumeClaim{PersistentVolumeClaim: existing, isNew: claims.isNew[name]}
	case claims.coverage == state.Complete:
		r.refuse("claim %s does not exist", name.Name)
	default:
		r.leaveOut("claim " + name.Name + ", which is not in the file")
	}
	return nil
}

// resolve finds the volume that a claim has or is sure to get, or else the class by which it waits.
func (r *volumeRule) resolve(c *volumeClaim) {
	s := r.storage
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
		r.refuse("claim %s is being deleted", c.Name)
	case c.Status.Phase == corev1.ClaimLost:
		r.refuse("claim %s has lost its volume", c.Name)
	case c.Spec.VolumeName != "":
		r.resolveNamedVolume(c)
	case reservedAt >= 0 && (c.isNew || waits):
		c.volume = reserved[reservedAt]
	case waits:
		c.class = class
	case class == nil && className != "" && s.classes.coverage != state.Complete:
		r.leaveOut("StorageClass " + className + ", which was not read")
	case needsDefault && !s.classes.coverage.HasObjects():
		r.leaveOut(s.classes.unread)
	case c.isNew:
		r.resolveImmediate(c, class)
	default:
		r.refuse("claim %s is not bound, and does not wait for a pod", c.Name)
	}
}

func (r *volumeRule) resolveNamedVolume(c *volumeClaim) {
	v := r.storage.volumes.named(c.Spec.VolumeName)
	switch {
	case !c.isNew && !metav1.HasAnnotation(c.ObjectMeta, kube.BindCompletedAnnotation):
		r.refuse("claim %s is not yet bound to volume %s", c.Name, c.Spec.VolumeName)
	case v == nil && r.storage.volumes.coverage == state.Complete:
		r.refuse("volume %s of claim %s does not exist", c.Spec.VolumeName, c.Name)
	case v == nil:
		r.leaveOut("PersistentVolume " + c.Spec.VolumeName + ", which was not read")
	case c.isPerReplica:
		r.leaveOut("which replica gets volume " + v.Name + ", which their template names")
	case c.isNew && !acceptsByName(v, c.PersistentVolumeClaim):
		r.refuse("volume %s is taken, or does not suit claim %s", v.Name, c.Name)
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
func (r *volumeRule) resolveImmediate(c *volumeClaim, class *storagev1.StorageClass) {
	s := r.storage
	offers := s.suitable(c.PersistentVolumeClaim)
	isRival := func(other *corev1.PersistentVolumeClaim) bool {
		named := other.Spec.VolumeName
		wantsIt := named == offers[0].Name || named == "" && kube.Suits(offers[0], other)
		return wantsIt && other != c.PersistentVolumeClaim
	}
	switch {
	case !s.volumes.coverage.HasObjects():
		r.leaveOut(s.volumes.unread)
	case len(offers) == 0 && !canProvision(class):
		r.refuse("no volume suits claim %s, and %s", c.Name, whyNoProvisioner(c.PersistentVolumeClaim, class))
	case len(offers) == 1 && s.claims.isNew[nameOf(c)] && !slices.ContainsFunc(s.claims.all, isRival):
		c.volume = offers[0]
	default:
		r.leaveOut("where the volume of claim " + c.Name + " will be, since it does not wait for its pod")
	}
}

func canProvision(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != "" && class.Provisioner != kube.NoProvisioner
}

func whyNoProvisioner(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) string {
	name := kube.ClassOfClaim(claim)
	switch {
	case name == "":
		return "it has no StorageClass"
	case class == nil:
		return fmt.Sprintf("StorageClass %s does not exist", name)
	}
	return fmt.Sprintf("StorageClass %s makes none", name)
}

// findOffers works out what each node has for a claim that waits.
func (r *volumeRule) findOffers(c *volumeClaim) {
	selected, isSelected := c.Annotations[kube.SelectedNodeAnnotation]
	c.provisions, c.offers = make([]bool, len(r.world.Nodes)), map[int][]*corev1.PersistentVolume{}
	for i := range r.world.Nodes {
		node := &r.world.Nodes[i]
		c.provisions[i] = canProvision(c.class) && allowsTopology(c.class, node) &&
			(!isSelected || selected == node.Name)
		if !c.provisions[i] && !isSelected && !r.storage.volumes.coverage.HasObjects() {
			r.leaveOut(r.storage.volumes.unread)
			c.provisions[i] = true
		}
	}
	driver := r.storage.drivers.named(kube.CSIDriverOf(c.class.Provisioner))
	if driver != nil && driver.Spec.StorageCapacity != nil && *driver.Spec.StorageCapacity {
		r.leaveOut("the storage that " + driver.Name + " has left")
	}
	if isSelected {
		return
	}
	for _, v := range r.storage.suitable(c.PersistentVolumeClaim) {
		for _, node := range r.reach.of(v).nodes {
			c.offers[node] = append(c.offers[node], v)
		}
	}
}
