//go:build e2e && linux

package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// supply is one of the kubelet's signals. The exporter reads none of the available bytes of memory.
type supply struct {
	Time                                           time.Time
	AvailableBytes, CapacityBytes, WorkingSetBytes int64
}

// summary is the kubelet's /stats/summary.
type summary struct {
	Node struct {
		Memory, Fs       supply
		SystemContainers []struct {
			Name   string
			Memory supply
		}
	}
	Pods []struct {
		Memory  supply
		Storage supply `json:"ephemeral-storage"`
		Volume  []supply
	}
}

func machineMemory(s summary) supply { return s.Node.Memory }
func disk(s summary) supply          { return s.Node.Fs }

func podsMemory(s summary) supply {
	for _, cgroup := range s.Node.SystemContainers {
		if cgroup.Name == "pods" {
			return cgroup.Memory
		}
	}
	return supply{}
}

// summaryAfter waits until the kubelet has measured the machine and its pods after a moment.
func (n *node) summaryAfter(t *testing.T, moment time.Time) (s summary) {
	t.Helper()
	testenv.Eventually(t, realnode.Patience, func() error {
		time.Sleep(4 * time.Second) // a summary costs the emulated machine dearly
		body, err := n.FromKubelet(t, "/stats/summary")
		if err != nil {
			return err
		}
		s = summary{}
		testenv.Must(t, json.Unmarshal(body, &s))
		measured := []supply{machineMemory(s), podsMemory(s), disk(s)}
		for _, pod := range s.Pods {
			measured = append(measured, pod.Memory)
		}
		for _, figure := range measured {
			if !figure.Time.After(moment) {
				return fmt.Errorf("the summary has a figure from before %s: %+v", moment, s)
			}
		}
		return nil
	})
	return s
}

// waitForMetrics waits until metrics-server has read the node and each of its pods after a moment.
func (n *node) waitForMetrics(t *testing.T, moment time.Time) {
	t.Helper()
	testenv.Eventually(t, realnode.Patience, func() error {
		var nodes metricsv1beta1.NodeMetricsList
		var pods metricsv1beta1.PodMetricsList
		get := func(resource string, list any) error {
			path := "/apis/metrics.k8s.io/v1beta1/" + resource
			body, err := n.Client.CoreV1().RESTClient().Get().AbsPath(path).DoRaw(t.Context())
			return errors.Join(err, json.Unmarshal(body, list))
		}
		if err := errors.Join(get("nodes", &nodes), get("namespaces/default/pods", &pods)); err != nil {
			return err
		}
		isFresh := len(nodes.Items) == 1 && nodes.Items[0].Timestamp.After(moment) && len(pods.Items) == len(n.Pods(t))
		for _, pod := range pods.Items {
			isFresh = isFresh && pod.Timestamp.After(moment)
		}
		if !isFresh {
			return fmt.Errorf("not all read after %s: %v and %v", moment, nodes.Items, pods.Items)
		}
		return nil
	})
}

// firstRanking waits for the kubelet to log the order in which it evicts, and gives the pods' names.
func (n *node) firstRanking(t *testing.T) (names []string) {
	t.Helper()
	testenv.Eventually(t, realnode.Patience, func() error {
		line := n.Shell(t, "sleep 2; grep -m1 'pods ranked for eviction' /var/log/kubelet.log || true")
		for _, match := range regexp.MustCompile(`"[\w-]+/([\w-]+)"`).FindAllStringSubmatch(line, -1) {
			names = append(names, match[1])
		}
		if len(names) == 0 {
			return errors.New("the kubelet has ranked no pods for eviction")
		}
		return nil
	})
	return names
}
