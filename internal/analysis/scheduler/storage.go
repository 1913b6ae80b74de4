package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// storageIndex has the storage objects of the view and of the manifest.
type storageIndex struct {
	claims   catalog[*corev1.PersistentVolumeClaim]
	volumes  catalog[*corev1.PersistentVolume]
	classes  catalog[*storagev1.StorageClass]
	drivers  catalog[*storagev1.CSIDriver]
	csiNodes catalog[*storagev1.CSINode]
	// attachedTo has the attachments by node.
	attachments catalog[*storagev1.VolumeAttachment]
	attachedTo  map[string][]*storagev1.VolumeAttachment
	// attachers has the drivers that have any.
	attachers map[string]bool
	// disksOnNode has the disks of the view's pods, for the nodes that have been counted.
	disksOnNode map[string][]podDisk

	// available has, by class and smallest first, the volumes that any claim may take.
	available map[string][]*corev1.PersistentVolume
	// reserved has the other volumes, by the claim that they name.
	reserved map[types.NamespacedName][]*corev1.PersistentVolume
	// users has the bound pods of each claim.
	users        map[types.NamespacedName][]*kube.PodFacts
	defaultClass *storagev1.StorageClass
}

// catalog is the objects of one kind.
type catalog[T kube.Object] struct {
	all      []T
	byName   map[types.NamespacedName]T
	coverage state.Coverage
	// isNew marks the objects that only the manifest has.
	isNew map[types.NamespacedName]bool
}

func nameOf(object kube.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// newCatalog prefers the cluster's object to the manifest's if keepsExisting is set.
func newCatalog[T kube.Object](s *Snapshot, keepsExisting bool) catalog[T] {
	kind := kube.KindOf[T]()
	c := catalog[T]{byName: map[types.NamespacedName]T{}, isNew: map[types.NamespacedName]bool{}}
	existing, _ := state.Objects[T](s.View)
	for _, object := range existing {
		c.byName[nameOf(object)] = object
	}
	c.all, c.coverage = objectsOf[T](s)
	for i, object := range c.all {
		name := nameOf(object)
		old, exists := c.byName[name]
		if exists && keepsExisting {
			c.all[i] = old
			continue
		}
		c.all[i] = kind.Trim(object).(T)
		c.byName[name] = c.all[i]
		if !exists {
			c.isNew[name] = true
		}
	}
	return c
}

// unread is the finding for a rule that misses the whole kind.
func (c *catalog[T]) unread() finding.Finding { return finding.UnreadWhole(kube.KindOf[T]()) }

// missing is the finding for a rule that misses one object.
func (c *catalog[T]) missing(what finding.Detail) finding.Finding {
	return finding.Unread(kube.KindOf[T](), what)
}

// named finds an object that has no namespace.
func (c *catalog[T]) named(name string) T { return c.byName[types.NamespacedName{Name: name}] }

// storage indexes on first use, since most questions are about pods with no volume.
func (s *Snapshot) storage() *storageIndex {
	if s.storageIndex != nil {
		return s.storageIndex
	}
	x := &storageIndex{
		// To apply a claim or a volume again does not undo its binding.
		claims:      newCatalog[*corev1.PersistentVolumeClaim](s, true),
		volumes:     newCatalog[*corev1.PersistentVolume](s, true),
		classes:     newCatalog[*storagev1.StorageClass](s, false),
		drivers:     newCatalog[*storagev1.CSIDriver](s, false),
		csiNodes:    newCatalog[*storagev1.CSINode](s, true),
		attachments: newCatalog[*storagev1.VolumeAttachment](s, true),
		attachedTo:  map[string][]*storagev1.VolumeAttachment{},
		attachers:   map[string]bool{},
		disksOnNode: map[string][]podDisk{},
	}
	for _, attachment := range x.attachments.all {
		x.attachedTo[attachment.Spec.NodeName] = append(x.attachedTo[attachment.Spec.NodeName], attachment)
		x.attachers[attachment.Spec.Attacher] = true
	}
	x.findDefaultClass()
	x.indexVolumes()
	x.indexUsers(s.View)
	for _, claim := range x.claims.all {
		if x.claims.isNew[nameOf(claim)] {
			*claim = *x.newClaim(nameOf(claim), claim.Annotations, &claim.Spec)
		}
	}
	s.storageIndex = x
	return x
}

// findDefaultClass takes the newest of several, as admission does.
func (s *storageIndex) findDefaultClass() {
	for _, class := range s.classes.all {
		if !kube.IsDefaultClass(class) {
			continue
		}
		if s.classes.isNew[nameOf(class)] {
			s.defaultClass = class
			return
		}
		if s.defaultClass == nil || s.defaultClass.CreationTimestamp.Before(&class.CreationTimestamp) {
			s.defaultClass = class
		}
	}
}

func (s *storageIndex) indexVolumes() {
	s.available = map[string][]*corev1.PersistentVolume{}
	s.reserved = map[types.NamespacedName][]*corev1.PersistentVolume{}
	for _, v := range s.volumes.all {
		if s.volumes.isNew[nameOf(v)] {
			v.Status.Phase = corev1.VolumeAvailable
		}
		if claim := v.Spec.ClaimRef; claim != nil {
			name := types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
			s.reserved[name] = append(s.reserved[name], v)
		} else {
			class := kube.ClassOfVolume(v)
			s.available[class] = append(s.available[class], v)
		}
	}
	for _, volumes := range s.available {
		slices.SortStableFunc(volumes, func(a, b *corev1.PersistentVolume) int {
			return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
		})
	}
}

func (s *storageIndex) indexUsers(view *state.View) {
	s.users = map[types.NamespacedName][]*kube.PodFacts{}
	for node, pods := range view.Pods {
		if node == "" {
			continue
		}
		for _, pod := range pods {
			for claim := range pod.Claims() {
				name := types.NamespacedName{Namespace: pod.Namespace, Name: claim}
				s.users[name] = append(s.users[name], pod)
			}
		}
	}
	for _, pods := range s.users {
		slices.SortFunc(pods, func(a, b *kube.PodFacts) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// newClaim is a claim as the API server would create it.
func (s *storageIndex) newClaim(
	name types.NamespacedName, annotations map[string]string, spec *corev1.PersistentVolumeClaimSpec,
) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, Annotations: annotations},
		Spec:       *spec,
	}
	if s.defaultClass != nil && kube.TakesDefaultClass(claim) {
		claim.Spec.StorageClassName = &s.defaultClass.Name
	}
	return claim
}

func (s *storageIndex) classOf(claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return s.classes.named(kube.ClassOfClaim(claim))
}

// suitable lists, smallest first, the available volumes that a claim could take on some node.
func (s *storageIndex) suitable(claim *corev1.PersistentVolumeClaim) []*corev1.PersistentVolume {
	ofClass := s.available[kube.ClassOfClaim(claim)]
	isUnsuitable := func(v *corev1.PersistentVolume) bool { return !kube.Suits(v, claim) }
	return slices.DeleteFunc(slices.Clone(ofClass), isUnsuitable)
}

// usersOf lists the view's pods that mount a claim and are still in the snapshot.
func (s *Snapshot) usersOf(claim types.NamespacedName) []*kube.PodFacts {
	return slices.DeleteFunc(slices.Clone(s.storage().users[claim]), func(pod *kube.PodFacts) bool {
		node, known := s.nodeIndex[pod.Node]
		return s.removed[pod] || known && s.Nodes[node].Removed
	})
}
