//go:build bench

package bench

import (
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	podChangesPerSecond = 200
	stepsInALife        = 5
	// stride is a prime, by which one change is far from the next.
	stride = 7919
	// heartbeatInterval is a fifth of the kubelet's, since other agents write a node's conditions too.
	heartbeatInterval = time.Minute
)

// cluster is generated objects behind an API.
type cluster struct {
	generator
	api   http.Handler
	apply func(watch.EventType, kube.Kind, kube.Object) error
}

func realCluster(b *testing.B, g generator) *cluster {
	plane := testenv.StartControlPlane(b)
	g = g.recorded(b, plane)
	store := etcd(plane.Etcd)
	for _, shape := range g.nodeShapes {
		testenv.Must(b, store.apply(watch.Deleted, kube.Node, shape))
	}
	for _, shape := range g.podShapes {
		testenv.Must(b, store.apply(watch.Deleted, kube.Pod, shape))
	}
	for kind, objects := range g.objects {
		testenv.Must(b, store.putAll(kind, objects))
	}
	// This list waits until the API server's cache has caught up.
	testenv.Eventually(b, patience, func() error {
		_, err := plane.Client.CoreV1().Pods("").List(b.Context(), metav1.ListOptions{Limit: 1})
		return err
	})
	process{b: b, Process: plane.APIServer}.settleBelow(time.Second, 0.25)
	return &cluster{generator: g, api: plane.Proxy(b), apply: store.apply}
}

func replayedCluster(b *testing.B, g generator) *cluster {
	plane := testenv.StartControlPlane(b)
	g = g.recorded(b, plane)
	plane.APIServer.Kill()
	server := newReplay(g)
	return &cluster{generator: g, api: server, apply: server.apply}
}

func first[T any](count int, item func(int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// churn changes pods and nodes for a span. It leaves the cluster with the pods that it had.
func (c *cluster) churn(b *testing.B, span time.Duration) {
	var group errgroup.Group
	began := time.Now()
	// Several writers share the changes, so that a slow write holds up few. The steps of one pod's life go to one.
	const writers = 8
	repeat := func(interval time.Duration, change func(i int) error) {
		for writer := range writers {
			group.Go(func() (err error) {
				for i := 0; i < int(span/interval) && err == nil; i++ {
					if i/(2*stepsInALife)%writers == writer {
						time.Sleep(time.Until(began.Add(time.Duration(i) * interval)))
						err = change(i)
					}
				}
				return err
			})
		}
	}
	repeat(time.Second/podChangesPerSecond, c.changePod)
	repeat(heartbeatInterval/time.Duration(c.nodes), c.heartbeat)
	testenv.Must(b, group.Wait())
	if took := time.Since(began); took > span*11/10 {
		b.Errorf("the changes of %s took %s: is the machine busy?", span, took)
	}
}

// changePod takes turns between the status of a pod that stays, and the next step in the life of a new one.
func (c *cluster) changePod(i int) error {
	if i%2 == 0 {
		pod := c.pod(i / 2 * stride % c.pods())
		pod.Status.Message = time.Now().String()
		return c.apply(watch.Modified, kube.Pod, pod)
	}
	pod, change := c.pod(c.pods()+i/2/stepsInALife), watch.Modified
	pending := corev1.PodStatus{Phase: corev1.PodPending, QOSClass: pod.Status.QOSClass}
	switch i / 2 % stepsInALife {
	case 0: // It is created,
		pod.Spec.NodeName, pod.Status, change = "", pending, watch.Added
	case 1: // is bound,
		pod.Status = pending
	case 2: // runs,
	case 3: // is told to stop,
		pod.DeletionTimestamp = new(metav1.Now())
	case 4: // and is gone.
		pod.DeletionTimestamp, change = new(metav1.Now()), watch.Deleted
	}
	return c.apply(change, kube.Pod, pod)
}

func (c *cluster) heartbeat(i int) error {
	node := c.node(i % c.nodes)
	for i := range node.Status.Conditions {
		node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
	}
	return c.apply(watch.Modified, kube.Node, node)
}
