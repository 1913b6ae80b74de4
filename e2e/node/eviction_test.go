//go:build e2e && linux

package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const mi = 1 << 20

// An eviction fills the node until its kubelet evicts the pod named victim.
type eviction struct {
	name, kubelet string
	// signal and threshold are what the kubelet evicts for, and cause is what we call that.
	signal    func(summary) supply
	threshold int64
	cause     string
	victim    string
	// lesser lists the ways of reading the node that lack the kubelet's stats, and must not say "no" all the same.
	lesser []lesserView
}

type lesserView struct {
	flags, level string
	// says is a phrase of its explanation. Without one, it must know which pod goes first.
	says string
}

const podsLimit = "kubeReserved: {memory: 600Mi}\nevictionHard: {memory.available: 100Mi}"

// The disk comes last, for DiskPressure deletes the images that are not in use.
var evictions = []eviction{
	{
		name: "the pods' own limit", kubelet: podsLimit,
		signal: podsMemory, threshold: 100 * mi, cause: "pod_memory", victim: holdsMemory,
		lesser: []lesserView{{level: "close"}},
	},
	{
		name: "a memory-backed emptyDir", kubelet: podsLimit,
		signal: podsMemory, threshold: 100 * mi, cause: "pod_memory", victim: leavesMemory,
		lesser: []lesserView{{level: "unknown", says: "emptyDir of default/victim"}},
	},
	{
		name: "a hard threshold", kubelet: "evictionHard: {memory.available: 600Mi}",
		signal: machineMemory, threshold: 600 * mi, cause: "node_memory", victim: holdsMemory,
		lesser: []lesserView{{level: "unknown"}, {flags: "--kubelet.configz=proxy", level: "close"}},
	},
	{
		name: "a soft threshold",
		kubelet: "evictionHard: {memory.available: 100Mi}\nevictionSoft: {memory.available: 600Mi}\n" +
			"evictionSoftGracePeriod: {memory.available: 1s}",
		signal: machineMemory, threshold: 600 * mi, cause: "node_memory", victim: holdsMemory,
		lesser: []lesserView{{flags: "--kubelet.configz=proxy", level: "close"}},
	},
	{
		name: "a disk", kubelet: "evictionHard: {memory.available: 100Mi, nodefs.available: 200Mi}",
		signal: disk, threshold: 200 * mi, cause: "disk_space", victim: holdsDisk,
	},
}

// pod is on the host's network, which starts sooner. Its script runs once, and /disk and /memory are emptyDirs.
// Without a request for CPU, it would get next to none while the emulated machine is busy.
func pod(name, spec, request, script string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  volumes: [{name: disk, emptyDir: {}}, {name: memory, emptyDir: {medium: Memory}}]
  containers:
    - name: main
      image: %s
      command: [sh, -ec, %q]
      resources: {requests: {cpu: 400m, memory: %s}}
      volumeMounts: [{name: disk, mountPath: /disk}, {name: memory, mountPath: /memory}]
  %s
`, name, realnode.Busybox, script+"\ntouch /dev/shm/started; sleep 1000d", request, spec)
}

var (
	// The pod that grows is not the one to go, for it has a higher priority.
	grower = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}\n" +
		pod("grower", "priorityClassName: high", "16Mi", "")

	holdsMemory  = pod("victim", "", "16Mi", realnode.Hold(100))
	holdsDisk    = pod("victim", "", "16Mi", "fallocate -l 150M /disk/file")
	leavesMemory = pod("victim", `initContainers: [{name: load, image: "`+realnode.Busybox+`",
    command: [fallocate, -l, 400M, /memory/file], volumeMounts: [{name: memory, mountPath: /memory}]}]`, "64Mi", "")
)

const withKubelets = "--kubelet.configz=proxy --kubelet.stats=direct"

func (n *node) evict(t *testing.T, e eviction) {
	started := time.Now()
	note := func(format string, values ...any) {
		t.Helper()
		t.Logf("%4.0fs: %s", time.Since(started).Seconds(), fmt.Sprintf(format, values...))
	}
	moment := n.reset(t, e.kubelet)
	n.summaryAfter(t, moment)
	n.explain(t, withKubelets).want(t, "no")
	if len(e.lesser) > 0 {
		testenv.Eventually(t, realnode.Patience, func() error {
			n.waitForMetrics(t, moment)
			return n.explain(t, "").isRead()
		})
		n.explain(t, "").want(t, "no")
	}
	note("at rest")

	n.RunPods(t, e.victim)
	left, moment := n.growUntilClose(t, e)
	note("the kubelet has %dMi left", left/mi)
	whole := n.explain(t, withKubelets)
	whole.want(t, "close", e.cause)
	// The node's own programs grow and shrink a little between the two readings.
	if ours := whole.left(e.cause); max(ours-left, left-ours) > 20*mi {
		t.Errorf("we say that %dMi is left, and the kubelet %dMi", ours/mi, left/mi)
	}
	orders := map[string][]string{withKubelets: whole.order(e.cause)}
	for _, view := range e.lesser {
		var answer answer
		testenv.Eventually(t, realnode.Patience, func() error {
			n.waitForMetrics(t, moment)
			answer = n.explain(t, view.flags)
			return answer.isRead()
		})
		answer.want(t, view.level)
		if view.says == "" {
			orders[view.flags] = answer.order(e.cause)
		} else if !strings.Contains(answer.text(), view.says) {
			t.Errorf("%q is missing from: %s", view.says, answer.text())
		}
	}
	n.waitForSeries(t, fmt.Sprintf(`capacity_node_danger{cause=%q,level="close"`, e.cause))
	if ranked := n.Shell(t, "grep 'ranked for eviction' /var/log/kubelet.log || true"); ranked != "" {
		t.Fatalf("the kubelet evicted while there was some left: %s", ranked)
	}
	note("we say that it is close, with %dMi left", whole.left(e.cause)/mi)

	n.grow(t, e, left+40*mi)
	ranking := n.firstRanking(t)
	note("the kubelet evicts in the order %v", ranking)
	for flags, order := range orders {
		if order[0] != ranking[0] || !slices.Equal(ofTheTest(order), ofTheTest(ranking)) {
			t.Errorf("with the flags %q, our order is %v", flags, order)
		}
	}
	if e.cause == "disk_space" && !strings.HasPrefix(ranking[len(ranking)-1], release) {
		t.Error("the chart's pod is not the last to go, so it does not request the disk that it uses")
	}
	testenv.Eventually(t, realnode.Patience, func() error {
		isEvicted := func(pod corev1.Pod) bool { return pod.Name == "victim" && pod.Status.Reason == "Evicted" }
		if !slices.ContainsFunc(n.Pods(t), isEvicted) {
			return errors.New("the victim was not evicted")
		}
		return nil
	})
}

// ofTheTest leaves out the chart's pod, whose usage moves.
func ofTheTest(pods []string) []string {
	return slices.DeleteFunc(slices.Clone(pods), func(name string) bool { return strings.HasPrefix(name, release) })
}

// reset undoes the last eviction, and returns a moment after that.
func (n *node) reset(t *testing.T, settings string) time.Time {
	t.Helper()
	if slices.ContainsFunc(n.Pods(t), func(pod corev1.Pod) bool { return pod.Name == "victim" }) {
		n.Exec(t, "grower", "rm /memory/*")
		n.Kubectl(t, "delete", "pod", "victim")
	}
	if settings != n.settings {
		n.RestartKubelet(t, settings)
		n.settings = settings
	}
	n.WaitForCondition(t, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeMemoryPressure && c.Status == corev1.ConditionFalse
	})
	n.Shell(t, ": >/var/log/kubelet.log")
	return n.Now(t)
}

// grow takes memory as a file, which counts towards the running container and costs no emulated page faults.
func (n *node) grow(t *testing.T, e eviction, bytes int64) {
	t.Helper()
	volume := "/memory"
	if e.cause == "disk_space" {
		volume = "/disk"
	}
	n.Exec(t, "grower", fmt.Sprintf("fallocate -l %d $(mktemp %s/XXXXXX)", bytes, volume))
}

// growUntilClose stops with about 40Mi left. We call 73Mi of this node's memory close, and 97Mi of its disk.
func (n *node) growUntilClose(t *testing.T, e eviction) (left int64, moment time.Time) {
	t.Helper()
	// The victim fills what it holds after it has started.
	n.Exec(t, "victim", "until [ -e /dev/shm/started ]; do sleep 2; done")
	for {
		moment = n.Now(t).Add(time.Second)
		left = e.signal(n.summaryAfter(t, moment)).AvailableBytes - e.threshold
		if left < 52*mi {
			return left, moment
		}
		n.grow(t, e, left-42*mi)
	}
}

// answer is what explain says of the node.
type answer struct {
	Danger struct {
		Level                 string
		Causes                []string
		EvictionHeadroomBytes int64
		Signals               []struct {
			Cause                string
			Available, Threshold int64
		}
	}
	Resources []figures
	Pods      []podAnswer

	text func() string
}

type podAnswer struct {
	Namespace, Pod string
	DiskRank       int
	Resources      []figures
}

type figures struct {
	Resource string
	Usage    *float64
}

// explain answers from a snapshot, so that the JSON and the text are of the same moment.
func (n *node) explain(t *testing.T, flags string) (a answer) {
	t.Helper()
	var snapshot testenv.Result
	testenv.Eventually(t, realnode.Patience, func() error {
		snapshot = testenv.Run(t, "", n.exporter, strings.Fields("snapshot --kubeconfig="+n.Kubeconfig+" "+flags)...)
		if strings.Contains(snapshot.Stderr, "no kubelet") {
			return errors.New(snapshot.Stderr)
		}
		return nil
	})
	explain := func(format string) string {
		return testenv.Run(t, snapshot.OK(t), n.exporter, "explain", realnode.Name, "--from-file=-", "-o", format).OK(t)
	}
	testenv.Must(t, json.Unmarshal([]byte(explain("json")), &a))
	a.text = func() string { return strings.Join(strings.Fields(explain("table")), " ") }
	return a
}

// isRead is false after a scrape that timed out, for metrics-server then drops the node and its pods.
func (a answer) isRead() error {
	hasUsage := func(f figures) bool { return f.Resource == "memory" && f.Usage != nil }
	isUnread := func(pod podAnswer) bool { return !slices.ContainsFunc(pod.Resources, hasUsage) }
	if !slices.ContainsFunc(a.Resources, hasUsage) || slices.ContainsFunc(a.Pods, isUnread) {
		return fmt.Errorf("a reading is missing: %s", a.text())
	}
	return nil
}

func (a answer) want(t *testing.T, level string, causes ...string) {
	t.Helper()
	if a.Danger.Level != level || len(causes) > 0 && !slices.Equal(a.Danger.Causes, causes) {
		t.Errorf("want %s %v, got %s %v: %s", level, causes, a.Danger.Level, a.Danger.Causes, a.text())
	}
}

func (a answer) left(cause string) int64 {
	for _, signal := range a.Danger.Signals {
		if signal.Cause == cause {
			return signal.Available - signal.Threshold
		}
	}
	return a.Danger.EvictionHeadroomBytes
}

func (a answer) order(cause string) (names []string) {
	pods := slices.Clone(a.Pods)
	if cause == "disk_space" {
		slices.SortFunc(pods, func(a, b podAnswer) int { return a.DiskRank - b.DiskRank })
	}
	for _, pod := range pods {
		names = append(names, pod.Pod)
	}
	return names
}
