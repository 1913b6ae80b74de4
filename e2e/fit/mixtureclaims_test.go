//go:build e2e

package fit_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const driver = "disk.example.com"

// add adds an object in YAML, in which CASE stands for the case's name.
func (m *mixture) add(format string, args ...any) {
	m.objects = append(m.objects, strings.ReplaceAll(fmt.Sprintf(format, args...), "CASE", m.name))
}

func (m *mixture) drawVolumes() {
	s, spec := m.scenario, &m.candidate.Spec
	switch s.IntN(7) {
	case 0:
		m.mountBound(m.candidate, "ReadWriteMany", zone, oneOf(s, m.zones...))
	case 1:
		mode := oneOf(s, "ReadWriteOncePod", "ReadWriteOncePod", "ReadWriteOnce")
		m.mountBound(m.candidate, mode, zone, oneOf(s, m.zones...))
		m.sharesDisk = mode == "ReadWriteOnce"
		if s.chance(25) {
			m.diskNode = oneOf(s, s.nodes...).Name
			user := m.addResident(m.diskNode)
			user.Namespace, user.Spec.Volumes = s.name, spec.Volumes
		}
	case 2, 3:
		m.addClass("kubernetes.io/no-provisioner", "")
		for i := range 2 + s.IntN(6) {
			m.add(
				`{apiVersion: v1, kind: PersistentVolume, metadata: {name: CASE-local-%d}, spec: {storageClassName: CASE,
				capacity: {storage: %s}, accessModes: [ReadWriteOnce], local: {path: /mnt/disk}, nodeAffinity: %s}}`,
				i,
				oneOf(s, "5Gi", "10Gi", "100Gi", "100Gi"),
				reaching(host, oneOf(s, s.nodes...).Name),
			)
		}
		m.claimForEachPod()
	default:
		allowed := ""
		if s.chance(45) {
			allowed = fmt.Sprintf(
				"{matchLabelExpressions: [{key: %s, values: [%s]}]}",
				zone,
				strings.Join(m.zones[1:], ", "),
			)
		}
		m.addClass(driver, allowed)
		m.claimForEachPod()
	}
	limited := s.chance(50)
	for _, node := range s.nodes {
		slots := 25
		if limited {
			slots = 1 + s.IntN(3)
		}
		m.add(`{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: %[1]s},
			spec: {drivers: [{name: %s, nodeID: %[1]s, topologyKeys: [%[3]s], allocatable: {count: %d}}]}}`,
			node.Name, driver, zone, slots)
		if limited && s.chance(25) {
			m.mountBound(m.addResident(node.Name), "ReadWriteOnce", host, node.Name)
		}
	}
}

func reaching(key, value string) string {
	const affinity = "{required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}"
	return fmt.Sprintf(affinity, key, value)
}

func (m *mixture) addClass(provisioner, allowedTopology string) {
	m.add(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: CASE}, provisioner: %s,
		volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [%s]}`, provisioner, allowedTopology)
}

// mountBound gives a pod a claim that is bound to a volume in one zone or on one node.
func (m *mixture) mountBound(pod *corev1.Pod, mode, key, value string) {
	m.add(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: CASE-%[1]s}, spec: {capacity: {storage: 10Gi},
		accessModes: [%s], csi: {driver: %s, volumeHandle: CASE-%[1]s}, nodeAffinity: %[4]s,
		claimRef: {namespace: %s, name: %[1]s}}}`, pod.Name, mode, driver, reaching(key, value), pod.Namespace)
	m.add(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[1]s, namespace: %s}, spec: {
		volumeName: CASE-%[1]s, storageClassName: "", accessModes: [%[3]s], resources: {requests: {storage: 10Gi}}}}`,
		pod.Name, pod.Namespace, mode)
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name},
	}}}
}

func (m *mixture) claimForEachPod() {
	m.stateful = m.chance(70)
	template := &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &m.name, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: fixture.Resources("storage=10Gi")},
	}}
	m.candidate.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template},
	}}}
}

func (m *mixture) drawDevices() {
	const head = "apiVersion: resource.k8s.io/v1, kind"
	s := m.scenario
	m.add(`{%s: DeviceClass, metadata: {name: CASE},
		spec: {selectors: [{cel: {expression: 'device.driver == "CASE.example.com"'}}]}}`, head)
	for _, node := range s.nodes {
		if s.chance(25) {
			continue
		}
		var devices []string
		model := oneOf(s, "{model: {string: large}}, capacity: {memory: {value: 80Gi}}",
			"{model: {string: small}}, capacity: {memory: {value: 24Gi}}")
		for i := range oneOf(s, 1, 2, 2, 4) {
			devices = append(devices, fmt.Sprintf("{name: gpu-%d, attributes: %s}", i, model))
		}
		m.add(`{%s: ResourceSlice, metadata: {name: %[2]s}, spec: {driver: CASE.example.com, nodeName: %[2]s,
			pool: {name: %[2]s, generation: 1, resourceSliceCount: 1}, devices: [%s]}}`,
			head, node.Name, strings.Join(devices, ", "))
		if s.chance(25) {
			holder := fixture.Pod(m.other+"/"+node.Name, "", "", "")
			holder.Labels = map[string]string{fence: s.name}
			holder.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &node.Name}}
			pinTo(holder, node.Name)
			m.holders = append(m.holders, holder)
			m.add(`{%s: ResourceClaim, metadata: {name: %s, namespace: %s},
				spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: CASE}}]}}}`, head, node.Name, m.other)
		}
	}
	spec := fmt.Sprintf("{devices: {requests: [{name: gpu, exactly: {deviceClassName: CASE, %s, selectors: [%s]}}]}}",
		oneOf(s, "count: 1", "count: 1", "count: 1", "count: 2", "allocationMode: All"),
		oneOf(s, "", "", `{cel: {expression: 'device.attributes["CASE.example.com"].model == "large"'}}`,
			`{cel: {expression: 'device.capacity["CASE.example.com"].memory.compareTo(quantity("40Gi")) >= 0'}}`))
	claim := corev1.PodResourceClaim{Name: "gpu"}
	if s.chance(20) {
		claim.ResourceClaimName = new("gpu")
		m.add("{%s: ResourceClaim, metadata: {name: gpu, namespace: CASE}, spec: %s}", head, spec)
	} else {
		claim.ResourceClaimTemplateName = new("gpu")
		m.add("{%s: ResourceClaimTemplate, metadata: {name: gpu, namespace: CASE}, spec: {spec: %s}}", head, spec)
	}
	m.candidate.Spec.ResourceClaims = []corev1.PodResourceClaim{claim}
}
