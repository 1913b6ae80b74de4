//go:build e2e

package fit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const patience = 2 * time.Minute

// The classes that candidates use never preempt, and no pod that runs is below a candidate with none.
const sharedClasses = `
{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Namespace, metadata: {name: elsewhere}},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: silver}, value: 100, preemptionPolicy: Never},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, value: 200, preemptionPolicy: Never},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: victim}, value: -100},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: preempts-low}, value: -10},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: preempts-equal}, value: 100},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: preempts-high}, value: 300},
  {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: heavy, overhead: {podFixed: {cpu: 250m, memory: 160Mi}}},
  {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandboxed}, handler: sandboxed, overhead: {podFixed: {memory: 300Mi}},
   scheduling: {nodeSelector: {sandbox: "yes"}, tolerations: [{key: sandbox, operator: Exists}]}}]}`

const defaultClass = `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: standard}, value: 150, preemptionPolicy: Never, globalDefault: true}`

type cluster struct{ *testenv.ControlPlane }

func startCluster(t *testing.T) cluster {
	c := cluster{testenv.StartControlPlane(t)}
	c.Apply(t, "---"+sharedClasses)
	c.StartScheduler(t)
	c.StartControllers(t, "resourcequota")
	return c
}

// build makes the scenario, and waits until the scheduler and admission have seen all of it.
func (c cluster) build(t *testing.T, s *scenario) {
	_, err := c.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	c.CreateNodes(t, s.nodes...)
	c.CreatePods(t, s.residents...)
	c.awaitScheduler(t, s)
	for _, nominee := range s.nominees {
		c.schedule(t, nominee)
	}
	if s.limitRange != nil {
		_, err := c.Client.CoreV1().LimitRanges(s.name).Create(t.Context(), s.limitRange, metav1.CreateOptions{})
		testenv.Must(t, err)
		c.awaitAdmission(t, s.name, func(pod *corev1.Pod, err error) bool {
			return apierrors.IsForbidden(err) || err == nil && len(pod.Spec.Containers[0].Resources.Requests) > 0
		})
	}
	if len(s.quotas) > 0 {
		c.enforce(t, s)
	}
}

// awaitScheduler has one last pod bound to one last node. Watches keep order, so all before them are known.
func (c cluster) awaitScheduler(t *testing.T, s *scenario) {
	node, pod := fixture.Node(s.name+"-marker", "marker="+s.name, "pods=1", ""), fixture.Pod(elsewhere+"/"+s.name+"-marker", "", "", "")
	node.Spec.Taints = []corev1.Taint{{Key: "marker", Effect: corev1.TaintEffectNoSchedule}}
	pod.Labels = map[string]string{fence: s.name}
	pinTo(pod, node.Name)
	c.CreateNodes(t, node)
	c.schedule(t, pod)
	testenv.Eventually(t, patience, func() error {
		got, err := c.Client.CoreV1().Pods(elsewhere).Get(t.Context(), pod.Name, metav1.GetOptions{})
		if err == nil && got.Spec.NodeName == "" {
			return errors.New("the marker is not bound")
		}
		return err
	})
}

// schedule creates a pod and waits for the scheduler's first word on it.
func (c cluster) schedule(t *testing.T, pod *corev1.Pod) {
	_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})
	testenv.Must(t, err)
	c.decided(t, pod.Namespace, metav1.ListOptions{FieldSelector: "metadata.name=" + pod.Name})
}

// decided lists pods once each is bound or found unschedulable.
func (c cluster) decided(t *testing.T, namespace string, which metav1.ListOptions) (pods []corev1.Pod) {
	testenv.Eventually(t, patience, func() error {
		list, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), which)
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			if pod.Spec.NodeName == "" && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }) {
				return fmt.Errorf("the scheduler has not decided on %s", pod.Name)
			}
		}
		pods = list.Items
		return nil
	})
	return pods
}

// awaitAdmission tries a bare pod, without storing it, until the result shows a new policy.
func (c cluster) awaitAdmission(t *testing.T, namespace string, shows func(*corev1.Pod, error) bool) {
	testenv.Eventually(t, patience, func() error {
		pod, err := c.Client.CoreV1().Pods(namespace).Create(t.Context(), fixture.Pod(namespace+"/probe", "", "", ""), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !shows(pod, err) {
			return errors.Join(errors.New("the policy is not in force"), err)
		}
		return nil
	})
}

// enforce has the controller count each quota. A last one, on ConfigMaps, shows when admission has seen them.
func (c cluster) enforce(t *testing.T, s *scenario) {
	last := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "marker"}, Spec: corev1.ResourceQuotaSpec{Hard: fixture.Resources("configmaps=0")}}
	api := c.Client.CoreV1().ResourceQuotas(s.name)
	for _, quota := range append(slices.Clone(s.quotas), last) {
		_, err := api.Create(t.Context(), quota, metav1.CreateOptions{})
		testenv.Must(t, err)
		testenv.Eventually(t, patience, func() error {
			got, err := api.Get(t.Context(), quota.Name, metav1.GetOptions{})
			if err == nil && len(got.Status.Used) < len(quota.Spec.Hard) {
				return fmt.Errorf("the quota %s is not counted", quota.Name)
			}
			return err
		})
	}
	testenv.Eventually(t, patience, func() error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
		_, err := c.Client.CoreV1().ConfigMaps(s.name).Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil || !strings.Contains(err.Error(), "exceeded quota") {
			return errors.Join(errors.New("the quotas are not in force"), err)
		}
		return nil
	})
}

// attempt tries to create count candidates. It returns those that came to be, and the API server's last refusal.
func (c cluster) attempt(t *testing.T, s *scenario, count int64) (pods []corev1.Pod, refusal error) {
	for i := range count {
		pod := s.candidate.DeepCopy()
		pod.Name = fmt.Sprintf("candidate-%d", i)
		_, err := c.Client.CoreV1().Pods(s.name).Create(t.Context(), pod, metav1.CreateOptions{})
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			refusal = err
			continue
		}
		testenv.Must(t, err)
	}
	return c.decided(t, s.name, metav1.ListOptions{LabelSelector: "role=candidate"}), refusal
}

// demolish keeps the cluster small, so that later cases are as quick.
func (c cluster) demolish(t *testing.T, s *scenario) {
	now, own, core := *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: fence + "=" + s.name}, c.Client.CoreV1()
	testenv.Must(t, errors.Join(
		core.ResourceQuotas(s.name).DeleteCollection(t.Context(), now, metav1.ListOptions{}),
		core.LimitRanges(s.name).DeleteCollection(t.Context(), now, metav1.ListOptions{}),
		core.Nodes().DeleteCollection(t.Context(), now, own),
		core.Nodes().Delete(t.Context(), s.name+"-marker", now),
		core.Pods(s.name).DeleteCollection(t.Context(), now, own),
		core.Pods(elsewhere).DeleteCollection(t.Context(), now, own)))
}
