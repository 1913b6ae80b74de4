package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TemplateHashAnnotation stands for the template of a trimmed workload. One in mid-rollout has none.
const TemplateHashAnnotation = "capacity-exporter/template-hash"

// TemplateHash is equal for two templates only if the API server would store them alike.
// A default that it does not know makes them differ, which is the safe mistake.
func TemplateHash(template *corev1.PodTemplateSpec) string {
	t := template.DeepCopy()
	spec := &t.Spec
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.DNSPolicy = cmp.Or(spec.DNSPolicy, corev1.DNSClusterFirst)
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	spec.SecurityContext = cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(30)))
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = ""
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			defaultContainer(&containers[i])
		}
	}
	for _, volume := range spec.Volumes {
		defaultVolume(volume.VolumeSource)
	}
	encoded, _ := json.Marshal(t) // the API's types always encode
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func defaultVolume(v corev1.VolumeSource) {
	mode := new(int32(0o644))
	switch {
	case v.ConfigMap != nil:
		v.ConfigMap.DefaultMode = cmp.Or(v.ConfigMap.DefaultMode, mode)
	case v.Secret != nil:
		v.Secret.DefaultMode = cmp.Or(v.Secret.DefaultMode, mode)
	case v.Projected != nil:
		v.Projected.DefaultMode = cmp.Or(v.Projected.DefaultMode, mode)
	case v.HostPath != nil:
		v.HostPath.Type = cmp.Or(v.HostPath.Type, new(corev1.HostPathUnset))
	}
}

func defaultContainer(c *corev1.Container) {
	c.TerminationMessagePath = cmp.Or(c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	name, _, hasDigest := strings.Cut(c.Image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || tag == "" && !hasDigest {
		c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, corev1.PullAlways)
	}
	c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, corev1.PullIfNotPresent)
	for i := range c.Ports {
		c.Ports[i].Protocol = cmp.Or(c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range c.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			from.FieldRef.APIVersion = cmp.Or(from.FieldRef.APIVersion, "v1")
		}
	}
	for _, p := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if p == nil {
			continue
		}
		p.TimeoutSeconds, p.PeriodSeconds = cmp.Or(p.TimeoutSeconds, 1), cmp.Or(p.PeriodSeconds, 10)
		p.SuccessThreshold, p.FailureThreshold = cmp.Or(p.SuccessThreshold, 1), cmp.Or(p.FailureThreshold, 3)
		if get := p.HTTPGet; get != nil {
			get.Path, get.Scheme = cmp.Or(get.Path, "/"), cmp.Or(get.Scheme, corev1.URISchemeHTTP)
		}
	}
}

// hashedMeta names a workload, with the names of its template's containers, and with the template's
// hash if all its pods were made from that.
func hashedMeta(o Object, template *corev1.PodTemplateSpec, observed int64, outdated int32) metav1.ObjectMeta {
	var names []string
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		names = append(names, container.Name)
	}
	meta, hash, containers := ownedMeta(o), "", strings.Join(names, " ")
	if len(template.Spec.Containers) == 0 || len(TemplateContainers(o)) > 0 {
		// It has been trimmed before.
		hash, containers = o.GetAnnotations()[TemplateHashAnnotation], o.GetAnnotations()[containersAnnotation]
	} else if observed == o.GetGeneration() && outdated == 0 {
		hash = TemplateHash(template)
	}
	for key, value := range map[string]string{TemplateHashAnnotation: hash, containersAnnotation: containers} {
		if value != "" {
			metav1.SetMetaDataAnnotation(&meta, key, value)
		}
	}
	return meta
}

const containersAnnotation = "capacity-exporter/containers"

// TemplateContainers names the containers in the template of a trimmed workload. An older snapshot has none.
func TemplateContainers(workload Object) []string {
	return strings.Fields(workload.GetAnnotations()[containersAnnotation])
}

func trimDeployment(d *appsv1.Deployment) *appsv1.Deployment {
	meta := hashedMeta(d, &d.Spec.Template, d.Status.ObservedGeneration, d.Status.Replicas-d.Status.UpdatedReplicas)
	spec := appsv1.DeploymentSpec{Replicas: d.Spec.Replicas}
	spec.Template = templateAtZero(d.Spec.Replicas, &d.Spec.Template)
	return &appsv1.Deployment{TypeMeta: d.TypeMeta, ObjectMeta: meta, Spec: spec}
}

func trimStatefulSet(s *appsv1.StatefulSet) *appsv1.StatefulSet {
	meta := hashedMeta(s, &s.Spec.Template, s.Status.ObservedGeneration, s.Status.Replicas-s.Status.UpdatedReplicas)
	spec := appsv1.StatefulSetSpec{Replicas: s.Spec.Replicas, Ordinals: s.Spec.Ordinals}
	spec.Template = templateAtZero(s.Spec.Replicas, &s.Spec.Template)
	for _, claim := range s.Spec.VolumeClaimTemplates {
		kept := trimClaimTemplate(&corev1.PersistentVolumeClaimTemplate{ObjectMeta: claim.ObjectMeta, Spec: claim.Spec})
		kept.Name = claim.Name
		spec.VolumeClaimTemplates = append(spec.VolumeClaimTemplates,
			corev1.PersistentVolumeClaim{ObjectMeta: kept.ObjectMeta, Spec: kept.Spec})
	}
	return &appsv1.StatefulSet{TypeMeta: s.TypeMeta, ObjectMeta: meta, Spec: spec}
}

func trimDaemonSet(d *appsv1.DaemonSet) *appsv1.DaemonSet {
	outdated := d.Status.CurrentNumberScheduled - d.Status.UpdatedNumberScheduled
	meta := hashedMeta(d, &d.Spec.Template, d.Status.ObservedGeneration, outdated)
	return &appsv1.DaemonSet{TypeMeta: d.TypeMeta, ObjectMeta: meta}
}

// templateAtZero is empty unless the workload has no pod to show what a new one needs.
func templateAtZero(replicas *int32, template *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	if replicas == nil || *replicas > 0 {
		return corev1.PodTemplateSpec{}
	}
	return trimTemplate(template)
}

// trimTemplate keeps what is kept of a waiting pod, and what admission has still to read.
func trimTemplate(template *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	trimmed := corev1.PodTemplateSpec{Spec: trimPod(&corev1.Pod{Spec: template.Spec}).Spec}
	trimmed.Labels, trimmed.Spec.RuntimeClassName = template.Labels, template.Spec.RuntimeClassName
	for key, value := range template.Annotations {
		if injectorSwitch.MatchString(key+"="+value) || injectorSize.MatchString(key+"="+value) {
			metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, key, value)
		}
	}
	return trimmed
}

// These match, as KEY=VALUE, the annotations that switch or size a sidecar. Their values can hold no secret.
var (
	injectorSwitch = regexp.MustCompile(
		`(?i)^([^=]*inject[^=]*|dapr\.io/enabled)=(true|false|yes|no|\w*abled|ingress)$`)
	injectorSize = regexp.MustCompile(`(?i)^[^=]*(cpu|mem)[^=]*=[\d.]{1,12}[a-z]{0,2}$`)
)
