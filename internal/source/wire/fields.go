package wire

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// A field that these rules do not name is kept, so one that they overlook costs time, but never a fact.

var (
	podMessage = compile[corev1.Pod](podRules(rules{}))
	// A DaemonSet's pod has its own node's name in its affinity. It never moves, so that is not read.
	daemonPodMessage = compile[corev1.Pod](podRules(rules{skip: "nodeAffinity"}))
	sumsMessage      = compile[corev1.Pod](sumsRules())
	nodeMessage      = compile[corev1.Node](nodeRules())
)

// podRules leave what the replicas of a workload have in common, once they are bound.
func podRules(affinity rules) rules {
	container := rules{skip: `image command args workingDir envFrom env resizePolicy volumeMounts
		volumeDevices livenessProbe readinessProbe startupProbe lifecycle terminationMessagePath
		terminationMessagePolicy imagePullPolicy securityContext stdin stdinOnce tty`}
	state := rules{skip: "waiting running", within: map[string]rules{
		"terminated": {skip: "message startedAt finishedAt containerID"},
	}}
	containerStatus := rules{
		skip: `ready restartCount image imageID containerID started volumeMounts user allocatedResourcesStatus
			stopSignal`,
		within: map[string]rules{"state": state, "lastState": state},
	}
	// Nearly every pod has a projected volume with a random name, for its token.
	volume := rules{dropIfEmpty: true, minor: "name", within: map[string]rules{
		"volumeSource": {dropIfEmpty: true, skip: "projected secret configMap downwardAPI"},
	}}
	return rules{within: map[string]rules{
		"metadata": {
			capture: map[string]slot{
				"namespace": namespace, "name": name, "resourceVersion": version, "creationTimestamp": created,
			},
			skip:    "generateName selfLink uid generation deletionGracePeriodSeconds finalizers managedFields",
			entries: map[string][]string{"annotations": kube.PodAnnotations()},
			within:  map[string]rules{"ownerReferences": {skip: "uid blockOwnerDeletion"}},
		},
		"spec": {
			capture: map[string]slot{"nodeName": node},
			skip: `ephemeralContainers terminationGracePeriodSeconds dnsPolicy serviceAccountName serviceAccount
				automountServiceAccountToken hostPID hostIPC shareProcessNamespace securityContext imagePullSecrets
				hostname subdomain hostAliases dnsConfig readinessGates enableServiceLinks setHostnameAsFQDN
				hostnameOverride`,
			within: map[string]rules{
				"containers": container, "initContainers": container, "volumes": volume, "affinity": affinity,
			},
		},
		"status": {
			skip: `observedGeneration message reason hostIP hostIPs podIP podIPs startTime ephemeralContainerStatuses
				volumeHealth`,
			within: map[string]rules{
				"conditions":            {skip: "observedGeneration lastProbeTime lastTransitionTime message"},
				"containerStatuses":     containerStatus,
				"initContainerStatuses": containerStatus,
			},
		},
	}}
}

// sumsRules leave only what a kube.PodShape follows from. Workloads differ in their names and labels, but share a few
// sets of resources, so a cluster has few of these shapes however many workloads it has.
func sumsRules() rules {
	r := podRules(rules{})
	meta, spec, status := r.within["metadata"], r.within["spec"], r.within["status"]
	meta.skip += " labels deletionTimestamp"
	meta.entries["annotations"] = []string{corev1.MirrorPodAnnotationKey}
	meta.within["ownerReferences"] = rules{only: "apiVersion kind controller"}
	spec.skip += ` affinity tolerations nodeSelector topologySpreadConstraints schedulerName preemptionPolicy
		restartPolicy hostNetwork resourceClaims`
	spec.within["volumes"].within["volumeSource"] = rules{dropIfEmpty: true, only: "emptyDir"}
	for _, list := range []string{"containers", "initContainers"} {
		spec.within[list] = rules{alias: "name", skip: spec.within[list].skip + " ports"}
	}
	for _, list := range []string{"containerStatuses", "initContainerStatuses"} {
		own := status.within[list]
		own.alias = "name"
		status.within[list] = own
	}
	status.skip += " qosClass"
	r.within["metadata"], r.within["spec"], r.within["status"] = meta, spec, status
	return r
}

// nodeRules leave out what is large, and what a heartbeat changes.
func nodeRules() rules {
	return rules{within: map[string]rules{
		"metadata": {
			capture: map[string]slot{"name": name, "resourceVersion": version},
			skip:    "managedFields",
		},
		"status": {
			skip:   "images volumesInUse volumesAttached runtimeHandlers",
			within: map[string]rules{"conditions": {skip: "lastHeartbeatTime lastTransitionTime reason message"}},
		},
	}}
}
