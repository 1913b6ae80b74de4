//go:build e2e

package fit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// buildMixture makes the case, and returns it as it is stored.
func (c cluster) buildMixture(t *testing.T, m *mixture) *world {
	other := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.other, Labels: map[string]string{"team": m.name}}}
	_, err := c.Client.CoreV1().Namespaces().Create(t.Context(), other, metav1.CreateOptions{})
	testenv.Must(t, err)
	c.build(t, m.scenario)
	w := c.read(t, m.scenario)
	own, err := c.Client.CoreV1().Namespaces().Get(t.Context(), m.name, metav1.GetOptions{})
	testenv.Must(t, err)
	w.objects = append(w.objects, own, other)
	return w
}

// workload is the candidate as its author would write it, with no hash of its template.
func (m *mixture) workload(t *testing.T) string {
	written := *m.scenario
	written.candidate = m.candidate.DeepCopy()
	delete(written.candidate.Labels, hash)
	return written.manifest(t)
}

// launch asks for count candidates, and returns how many a quota let be.
func (c cluster) launch(t *testing.T, m *mixture, count int64) int64 {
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
					refused++
				}
			}
		}
		if bound+refused < made || bound < expected && time.Now().Before(retriesEnd) {
			return fmt.Errorf("of %d, %d are bound and %d refused: %s", made, bound, refused, refusal)
		}
		return nil
	})
	return bound, refusal
}

func (c cluster) demolishMixture(t *testing.T, m *mixture) {
	c.demolish(t, m.scenario)
	pods := c.Client.CoreV1().Pods(m.other)
	testenv.Must(t, pods.DeleteCollection(t.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
}
