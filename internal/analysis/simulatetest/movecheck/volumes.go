package movecheck

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// claimsOf leaves out generic ephemeral volumes, which end with their pod.
func claimsOf(pod *corev1.Pod) []string {
	var claims []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, pod.Namespace+"/"+volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}

func (c *cluster) checkVolumes(pod *corev1.Pod, node *corev1.Node) error {
	for _, name := range claimsOf(pod) {
		claim := c.claims[name]
		if claim == nil || c.volumes[claim.Spec.VolumeName] == nil {
			return fmt.Errorf("claim %s has no volume", name)
		}
		if !reaches(node, c.volumes[claim.Spec.VolumeName]) {
			return fmt.Errorf("the volume of claim %s is out of reach", name)
		}
		mountsIt := func(other *corev1.Pod) bool { return slices.Contains(claimsOf(other), name) }
		if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) && slices.ContainsFunc(c.pods, mountsIt) {
			return fmt.Errorf("another pod has the single-pod claim %s", name)
		}
		for _, other := range c.pods {
			if mountsIt(other) && other.Spec.NodeName != node.Name && c.attachesToOneNode(claim) {
				return fmt.Errorf("the disk of claim %s is attached to %s", name, other.Spec.NodeName)
			}
		}
	}
	return nil
}

func (c *cluster) attachesToOneNode(claim *corev1.PersistentVolumeClaim) bool {
	volume := c.volumes[claim.Spec.VolumeName].Spec
	for _, mode := range slices.Concat(volume.AccessModes, claim.Spec.AccessModes) {
		if mode == corev1.ReadWriteMany || mode == corev1.ReadOnlyMany {
			return false
		}
	}
	return volume.CSI != nil && !c.attachless[volume.CSI.Driver]
}

func reaches(node *corev1.Node, volume *corev1.PersistentVolume) bool {
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		own, allowed := node.Labels[key], volume.Labels[key]
		if own != "" && allowed != "" && !slices.Contains(strings.Split(allowed, "__"), own) {
			return false
		}
	}
	return volume.Spec.NodeAffinity == nil || selectsNode(volume.Spec.NodeAffinity.Required, node)
}

func (c *cluster) disksOf(driver string, pods ...*corev1.Pod) map[string]bool {
	handles := map[string]bool{}
	for _, pod := range pods {
		for _, name := range claimsOf(pod) {
			if c.claims[name] == nil {
				continue
			}
			volume := c.volumes[c.claims[name].Spec.VolumeName]
			if volume != nil && volume.Spec.CSI != nil && volume.Spec.CSI.Driver == driver {
				handles[volume.Spec.CSI.VolumeHandle] = true
			}
		}
	}
	return handles
}

func (c *cluster) checkAttachLimits(pod *corev1.Pod, node *corev1.Node) error {
	csiNode := c.csiNodes[node.Name]
	if csiNode == nil {
		return nil
	}
	for _, driver := range csiNode.Spec.Drivers {
		if driver.Allocatable == nil || driver.Allocatable.Count == nil {
			continue
		}
		pods := c.podsOn(node)
		before, after := len(c.disksOf(driver.Name, pods...)), len(c.disksOf(driver.Name, append(pods, pod)...))
		if after > before && after > int(*driver.Allocatable.Count) {
			return fmt.Errorf("too many volumes of %s", driver.Name)
		}
	}
	return nil
}
