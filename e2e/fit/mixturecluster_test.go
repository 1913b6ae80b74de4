//go:build e2e

package fit_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// catchingUp matches what the scheduler says of a pod whose claim is on its way.
var catchingUp = regexp.MustCompile(`not found|waiting for|not created yet|in the process of|unbound immediate`)

// eachObject hands over the case's storage and devices, each with its API.
func (c cluster) eachObject(t *testing.T, m *mixture, do func(dynamic.ResourceInterface, *unstructured.Unstructured)) {
	client := dynamic.NewForConfigOrDie(c.Config)
	for _, text := range m.objects {
		o := &unstructured.Unstructured{}
		testenv.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), o))
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		do(client.Resource(resource).Namespace(o.GetNamespace()), o)
	}
}

// buildMixture makes the case, and returns it as it is stored once its claims are bound and allocated.
func (c cluster) buildMixture(t *testing.T, m *mixture) *world {
	other := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.other, Labels: map[string]string{"team": m.name}}}
	_, err := c.Client.CoreV1().Namespaces().Create(t.Context(), other, metav1.CreateOptions{})
	testenv.Must(t, err)
	c.build(t, m.scenario)
	c.eachObject(t, m, func(api dynamic.ResourceInterface, o *unstructured.Unstructured) {
		_, err := api.Create(t.Context(), o, metav1.CreateOptions{})
		testenv.Must(t, err)
	})
	c.CreatePods(t, m.holders...)
	testenv.Eventually(t, patience, func() error {
		unbound := metav1.ListOptions{FieldSelector: "spec.nodeName="}
		pods, err := c.Client.CoreV1().Pods(m.other).List(t.Context(), unbound)
		if err == nil && len(pods.Items) > 0 {
			return fmt.Errorf("%s has no device", pods.Items[0].Name)
		}
		return err
	})

	w := c.read(t, m.scenario)
	own, err := c.Client.CoreV1().Namespaces().Get(t.Context(), m.name, metav1.GetOptions{})
	testenv.Must(t, err)
	w.objects = append(w.objects, own, other)
	c.eachObject(t, m, func(api dynamic.ResourceInterface, o *unstructured.Unstructured) {
		typed, err := scheme.Scheme.New(o.GroupVersionKind())
		testenv.Must(t, err)
		testenv.Eventually(t, patience, func() error {
			stored, err := api.Get(t.Context(), o.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			phase, _, _ := unstructured.NestedString(stored.Object, "status", "phase")
			if phase == "Pending" {
				return fmt.Errorf("the %s %s is Pending", o.GetKind(), o.GetName())
			}
			return runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed)
		})
		w.objects = append(w.objects, typed)
	})
	return w
}

// workload is the candidate as its author would write it, with no hash of its template.
func (m *mixture) workload(t *testing.T) string {
	if m.stateful {
		return asYAML(t, m.statefulSet(1))
	}
	written := *m.scenario
	written.candidate = m.candidate.DeepCopy()
	delete(written.candidate.Labels, hash)
	return written.manifest(t)
}

func (m *mixture) statefulSet(replicas int32) *appsv1.StatefulSet {
	pod := m.candidate.DeepCopy()
	claim := corev1.PersistentVolumeClaim{Spec: pod.Spec.Volumes[0].Ephemeral.VolumeClaimTemplate.Spec}
	claim.Name, pod.Spec.Volumes = "data", nil
	return &appsv1.StatefulSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}, ObjectMeta: pod.ObjectMeta,
		Spec: appsv1.StatefulSetSpec{
			Replicas:            &replicas,
			PodManagementPolicy: appsv1.ParallelPodManagement,
			Selector:            &metav1.LabelSelector{MatchLabels: maps.Clone(pod.Labels)},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels},
				Spec:       pod.Spec,
			},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
		},
	}
}

// launch asks for count candidates, and returns how many a quota let be.
func (c cluster) launch(t *testing.T, m *mixture, count int64) int64 {
	if m.stateful {
		set := m.statefulSet(int32(count))
		_, err := c.Client.AppsV1().StatefulSets(m.name).Create(t.Context(), set, metav1.CreateOptions{})
		testenv.Must(t, err)
		return count
	}
	for i := range count {
		pod := m.candidate.DeepCopy()
		pod.Name = fmt.Sprintf("candidate-%d", i)
		_, err := c.Client.CoreV1().Pods(m.name).Create(t.Context(), pod, metav1.CreateOptions{})
		if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota") {
			return i
		}
		testenv.Must(t, err)
	}
	return count
}

// settle counts the bound candidates once each is bound or refused. They are alike, so what refuses one refuses all
// that follow. The scheduler's caches may lag, so a count below the expected gets time for a retry.
func (c cluster) settle(t *testing.T, m *mixture, made, expected int64) (bound int64, refusal string) {
	retriesEnd := time.Now().Add(25 * time.Second)
	testenv.Eventually(t, patience, func() error {
		c.provision(t, m)
		pods, err := c.Client.CoreV1().
			Pods(m.name).
			List(t.Context(), metav1.ListOptions{LabelSelector: "role=candidate"})
		testenv.Must(t, err)
		bound = 0
		var refused int64
		for _, pod := range pods.Items {
			if pod.Spec.NodeName != "" {
				bound++
			}
			for _, condition := range pod.Status.Conditions {
				if condition.Reason == corev1.PodReasonUnschedulable {
					refusal = condition.Message
					if !catchingUp.MatchString(refusal) {
						refused++
					}
				}
			}
		}
		if bound+refused < made || bound < expected && time.Now().Before(retriesEnd) {
			return fmt.Errorf("of %d, %d are bound and %d refused: %s", made, bound, refused, refusal)
		}
		if m.sharesDisk {
			bound = m.attachable(pods.Items)
		}
		return nil
	})
	return bound, refusal
}

// attachable counts the candidates, in the order of their making, up to the first that is bound away from their disk.
func (m *mixture) attachable(pods []corev1.Pod) (count int64) {
	nodeOf := map[string]string{}
	for _, pod := range pods {
		nodeOf[pod.Name] = pod.Spec.NodeName
	}
	diskNode := m.diskNode
	for i := range pods {
		node := nodeOf[fmt.Sprintf("candidate-%d", i)]
		switch diskNode = cmp.Or(diskNode, node); node {
		case "":
		case diskNode:
			count++
		default:
			return count
		}
	}
	return count
}

// provision stands in for a CSI driver: it makes a volume in the zone of the node that the scheduler chose.
func (c cluster) provision(t *testing.T, m *mixture) {
	if len(m.candidate.Spec.Volumes) == 0 {
		return
	}
	claims, err := c.Client.CoreV1().PersistentVolumeClaims(m.name).List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for _, claim := range claims.Items {
		for _, node := range m.nodes {
			if claim.Spec.VolumeName != "" || claim.Annotations["volume.kubernetes.io/selected-node"] != node.Name {
				continue
			}
			volume := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
				Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: m.name,
				ClaimRef: &corev1.ObjectReference{Namespace: m.name, Name: claim.Name, UID: claim.UID},
			}}
			volume.Name, volume.Labels = m.name+"-"+claim.Name, map[string]string{fence: m.name}
			volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volume.Name}
			if node.Labels[zone] != "" {
				testenv.Must(t, yaml.Unmarshal([]byte(reaching(zone, node.Labels[zone])), &volume.Spec.NodeAffinity))
			}
			_, err := c.Client.CoreV1().PersistentVolumes().Create(t.Context(), volume, metav1.CreateOptions{})
			if !apierrors.IsAlreadyExists(err) {
				testenv.Must(t, err)
			}
		}
	}
}

func (c cluster) demolishMixture(t *testing.T, m *mixture) {
	now, all, core := *metav1.NewDeleteOptions(0), metav1.ListOptions{}, c.Client.CoreV1()
	if m.stateful {
		testenv.Must(t, c.Client.AppsV1().StatefulSets(m.name).DeleteCollection(t.Context(), now, all))
	}
	c.demolish(t, m.scenario)
	testenv.Must(t, core.Pods(m.other).DeleteCollection(t.Context(), now, all))
	c.eachObject(t, m, func(api dynamic.ResourceInterface, o *unstructured.Unstructured) {
		testenv.Must(t, api.Delete(t.Context(), o.GetName(), now))
	})
	if len(m.objects) > 0 {
		testenv.Must(t, errors.Join(
			core.PersistentVolumeClaims(m.name).DeleteCollection(t.Context(), now, all),
			core.PersistentVolumes().
				DeleteCollection(t.Context(), now, metav1.ListOptions{LabelSelector: fence + "=" + m.name}),
			c.Client.ResourceV1().ResourceClaims(m.name).DeleteCollection(t.Context(), now, all),
		))
	}
}
