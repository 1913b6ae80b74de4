//go:build bench

package bench

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// cluster is generated nodes and pods behind an API.
type cluster struct {
	generator
	api       http.Handler
	changePod func(i int) error
}

func realCluster(b *testing.B, g generator) *cluster {
	plane := testenv.StartControlPlane(b)
	plane.CreateNodes(b, first(g.nodes, g.node)...)
	plane.CreatePods(b, first(g.pods(), g.pod)...)
	return &cluster{generator: g, api: plane.Proxy(b), changePod: func(i int) error {
		pod := g.pod(i)
		pod.UID, pod.Status.QOSClass, pod.Status.Message = "", corev1.PodQOSBurstable, time.Now().String()
		_, err := plane.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(b.Context(), pod, metav1.UpdateOptions{})
		return err
	}}
}

func replayedCluster(b *testing.B, g generator) *cluster {
	plane := testenv.StartControlPlane(b)
	server := newReplay(g.recorded(b, plane))
	plane.APIServer.Kill()
	return &cluster{generator: server.generator, api: server, changePod: server.changePod}
}

func first[T any](count int, item func(int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// churn changes pods' status at a rate a second, and returns the rate that it reached.
func (c *cluster) churn(b *testing.B, rate int, span time.Duration) float64 {
	var group errgroup.Group
	group.SetLimit(32)
	began, count := time.Now(), rate*int(span.Seconds())
	for i := range count {
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / time.Duration(rate))))
		group.Go(func() error { return c.changePod(i % c.pods()) })
	}
	testenv.Must(b, group.Wait())
	return float64(count) / time.Since(began).Seconds()
}

// writeDump writes the cluster as one JSON List, and returns the file and its size.
func (c *cluster) writeDump(b *testing.B) (string, int64) {
	file, err := os.Create(filepath.Join(b.TempDir(), "dump.json"))
	testenv.Must(b, err)
	out := bufio.NewWriter(file)
	encoder, before := json.NewEncoder(out), `{"apiVersion":"v1","items":[`
	write := func(kind kube.Kind, item kube.Object) {
		kind.Stamp(item)
		fmt.Fprint(out, before)
		before = ","
		testenv.Must(b, encoder.Encode(item))
	}
	for i := range c.nodes {
		write(kube.Node, c.node(i))
	}
	for i := range c.pods() {
		write(kube.Pod, c.pod(i))
	}
	fmt.Fprint(out, `],"kind":"List"}`)
	testenv.Must(b, out.Flush())
	info, err := file.Stat()
	testenv.Must(b, errors.Join(err, file.Close()))
	return file.Name(), info.Size()
}
