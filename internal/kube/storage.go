package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

const (
	defaultClassAnnotation     = "storageclass.kubernetes.io/is-default-class"
	betaDefaultClassAnnotation = "storageclass.beta.kubernetes.io/is-default-class"
)

// IsDefaultClass reports whether a class is marked as the one for claims that name none.
func IsDefaultClass(class *storagev1.StorageClass) bool {
	return class.Annotations[defaultClassAnnotation] == "true" ||
		class.Annotations[betaDefaultClassAnnotation] == "true"
}

// keepKeys is nil if the map has none of the keys.
func keepKeys(all map[string]string, keys ...string) (kept map[string]string) {
	for _, key := range keys {
		value, found := all[key]
		if !found {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

func trimVolumeClaim(c *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	meta := nameOf(c)
	meta.UID, meta.DeletionTimestamp = c.UID, c.DeletionTimestamp
	meta.Annotations = keepKeys(
		c.Annotations, BindCompletedAnnotation, SelectedNodeAnnotation, corev1.BetaStorageClassAnnotation,
	)
	return &corev1.PersistentVolumeClaim{
		TypeMeta: c.TypeMeta, ObjectMeta: meta, Spec: trimClaimSpec(&c.Spec),
		Status: corev1.PersistentVolumeClaimStatus{Phase: c.Status.Phase},
	}
}

func trimClaimSpec(spec *corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: spec.AccessModes, Selector: spec.Selector, Resources: spec.Resources,
		VolumeName: spec.VolumeName, StorageClassName: spec.StorageClassName, VolumeMode: spec.VolumeMode,
		VolumeAttributesClassName: spec.VolumeAttributesClassName,
	}
}

// trimPersistentVolume keeps of the source only its CSI driver and a digest of its handle. The rest can name Secrets.
func trimPersistentVolume(v *corev1.PersistentVolume) *corev1.PersistentVolume {
	meta := nameOf(v)
	meta.Labels, meta.DeletionTimestamp = v.Labels, v.DeletionTimestamp
	meta.Annotations = keepKeys(v.Annotations, corev1.BetaStorageClassAnnotation)
	spec := corev1.PersistentVolumeSpec{
		Capacity: v.Spec.Capacity, AccessModes: v.Spec.AccessModes, NodeAffinity: v.Spec.NodeAffinity,
		StorageClassName: v.Spec.StorageClassName, VolumeMode: v.Spec.VolumeMode,
		VolumeAttributesClassName: v.Spec.VolumeAttributesClassName,
	}
	if claim := v.Spec.ClaimRef; claim != nil {
		spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	}
	if csi := v.Spec.CSI; csi != nil {
		spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csi.Driver, VolumeHandle: digestHandle(csi.VolumeHandle)}
	} else if plugin := inTreePlugin(&v.Spec.PersistentVolumeSource); plugin != "" {
		spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: CSIDriverOf(plugin), VolumeHandle: digestHandle(v.Name)}
		spec.NodeAffinity = withStableLabels(spec.NodeAffinity)
	} else if v.Spec.ISCSI != nil || v.Spec.FC != nil || v.Spec.RBD != nil {
		// All that matters of these is that they are block devices, which no attach limit counts.
		spec.FC = &corev1.FCVolumeSource{WWIDs: []string{digestHandle(v.Name)}}
	}
	return &corev1.PersistentVolume{
		TypeMeta: v.TypeMeta, ObjectMeta: meta, Spec: spec,
		Status: corev1.PersistentVolumeStatus{Phase: v.Status.Phase},
	}
}

// digestHandle keeps only whether two handles are the same: some drivers write an account or a Secret's name in theirs.
func digestHandle(handle string) string {
	const prefix = "digest:"
	if strings.HasPrefix(handle, prefix) {
		return handle
	}
	sum := sha256.Sum256([]byte(handle))
	return prefix + hex.EncodeToString(sum[:12])
}

// inTreePlugin names the plugin of a volume that a CSI driver has taken over.
func inTreePlugin(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.AWSElasticBlockStore != nil:
		return "kubernetes.io/aws-ebs"
	case source.GCEPersistentDisk != nil:
		return "kubernetes.io/gce-pd"
	case source.AzureDisk != nil:
		return "kubernetes.io/azure-disk"
	case source.AzureFile != nil:
		return "kubernetes.io/azure-file"
	case source.Cinder != nil:
		return "kubernetes.io/cinder"
	case source.VsphereVolume != nil:
		return "kubernetes.io/vsphere-volume"
	case source.PortworxVolume != nil:
		return "kubernetes.io/portworx-volume"
	}
	return ""
}

var migratedDrivers = map[string]string{
	"kubernetes.io/aws-ebs":         "ebs.csi.aws.com",
	"kubernetes.io/gce-pd":          "pd.csi.storage.gke.io",
	"kubernetes.io/azure-disk":      "disk.csi.azure.com",
	"kubernetes.io/azure-file":      "file.csi.azure.com",
	"kubernetes.io/cinder":          "cinder.csi.openstack.org",
	"kubernetes.io/vsphere-volume":  "csi.vsphere.vmware.com",
	"kubernetes.io/portworx-volume": "pxd.portworx.com",
}

// CSIDriverOf is the driver that does the work of a provisioner.
func CSIDriverOf(provisioner string) string { return cmp.Or(migratedDrivers[provisioner], provisioner) }

// StableLabel is the present name of a zone or region label. Any other key is returned as it is.
func StableLabel(key string) string {
	switch key {
	case corev1.LabelFailureDomainBetaZone:
		return corev1.LabelTopologyZone
	case corev1.LabelFailureDomainBetaRegion:
		return corev1.LabelTopologyRegion
	}
	return key
}

// withStableLabels stands for the scheduler's translation of an in-tree volume, after which no beta label is needed.
func withStableLabels(affinity *corev1.VolumeNodeAffinity) *corev1.VolumeNodeAffinity {
	if affinity == nil || affinity.Required == nil {
		return affinity
	}
	affinity = affinity.DeepCopy()
	for _, term := range affinity.Required.NodeSelectorTerms {
		for i := range term.MatchExpressions {
			term.MatchExpressions[i].Key = StableLabel(term.MatchExpressions[i].Key)
		}
	}
	return affinity
}

// trimStorageClass drops the parameters, which name Secrets.
func trimStorageClass(c *storagev1.StorageClass) *storagev1.StorageClass {
	meta := nameOf(c)
	meta.CreationTimestamp = c.CreationTimestamp
	meta.Annotations = keepKeys(c.Annotations, defaultClassAnnotation, betaDefaultClassAnnotation)
	return &storagev1.StorageClass{
		TypeMeta: c.TypeMeta, ObjectMeta: meta,
		Provisioner: c.Provisioner, VolumeBindingMode: c.VolumeBindingMode, AllowedTopologies: c.AllowedTopologies,
	}
}

func trimCSINode(n *storagev1.CSINode) *storagev1.CSINode {
	trimmed := &storagev1.CSINode{TypeMeta: n.TypeMeta, ObjectMeta: nameOf(n)}
	for _, driver := range n.Spec.Drivers {
		kept := storagev1.CSINodeDriver{Name: driver.Name, Allocatable: driver.Allocatable}
		trimmed.Spec.Drivers = append(trimmed.Spec.Drivers, kept)
	}
	return trimmed
}

func trimCSIDriver(d *storagev1.CSIDriver) *storagev1.CSIDriver {
	return &storagev1.CSIDriver{
		TypeMeta: d.TypeMeta, ObjectMeta: nameOf(d),
		Spec: storagev1.CSIDriverSpec{
			AttachRequired:                d.Spec.AttachRequired,
			StorageCapacity:               d.Spec.StorageCapacity,
			PreventPodSchedulingIfMissing: d.Spec.PreventPodSchedulingIfMissing,
		},
	}
}

func trimVolumeAttachment(a *storagev1.VolumeAttachment) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{
		TypeMeta: a.TypeMeta, ObjectMeta: nameOf(a),
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: a.Spec.Attacher, NodeName: a.Spec.NodeName,
			Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: a.Spec.Source.PersistentVolumeName},
		},
	}
}
