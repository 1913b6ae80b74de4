package kube

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// nodeFolders hold the node's own logs, sockets, devices and settings, which every node has, and no pod's data.
var nodeFolders = []string{
	"/var/log", "/run", "/var/run", "/dev", "/proc", "/sys", "/etc", "/lib/modules", "/usr",
	"/var/lib/kubelet", "/var/lib/containerd", "/var/lib/docker",
}

// mayHoldData looks at a volume alone, and not at how it is mounted.
func mayHoldData(v *corev1.Volume) bool {
	if v.HostPath == nil {
		return false
	}
	if kind := v.HostPath.Type; kind != nil && (*kind == corev1.HostPathSocket || *kind == corev1.HostPathCharDev) {
		return false
	}
	clean := path.Clean(v.HostPath.Path)
	isWithin := func(folder string) bool { return strings.HasPrefix(clean+"/", folder+"/") }
	return clean != "/" && !slices.ContainsFunc(nodeFolders, isWithin) &&
		!slices.Contains([]string{".sock", ".socket", ".log"}, path.Ext(clean)) &&
		!slices.Contains([]string{"log", "logs"}, path.Base(clean))
}

// NeedsMounts reports whether a pod's facts depend on its containers' volumeMounts, as those of few pods do.
func NeedsMounts(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return mayHoldData(&v) }) && mayMove(pod)
}

func writesHostPath(pod *corev1.Pod, v *corev1.Volume) bool {
	writesIt := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool {
			return m.Name == v.Name && !m.ReadOnly
		})
	}
	return mayHoldData(v) &&
		(slices.ContainsFunc(pod.Spec.Containers, writesIt) || slices.ContainsFunc(pod.Spec.InitContainers, writesIt))
}

// keepHostData marks the hostPaths of a trimmed pod that are written to, without their paths.
func keepHostData(trimmed, pod *corev1.Pod) {
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		at := slices.IndexFunc(trimmed.Spec.Volumes, func(kept corev1.Volume) bool { return kept.Name == v.Name })
		if writesHostPath(pod, v) && at >= 0 && trimmed.Spec.Volumes[at].HostPath != nil &&
			len(pod.Spec.Containers) > 0 {
			trimmed.Spec.Volumes[at].HostPath.Path = "/data"
			first := &trimmed.Spec.Containers[0]
			first.VolumeMounts = append(first.VolumeMounts, corev1.VolumeMount{Name: v.Name, MountPath: "/data"})
		}
	}
}
