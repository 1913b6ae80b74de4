package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// oneNode is a dump of node n. Sizes and usage are of memory.
type oneNode []kube.Object

var readAt = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func nodeUsing(labels, version, capacity, allocatable, usage string) oneNode {
	node := fixture.Node("n", labels, "cpu=2 pods=110 memory="+capacity, "memory="+allocatable)
	node.Status.NodeInfo.KubeletVersion = version
	return oneNode{node, fixture.NodeMetrics("n", "cpu=1m memory="+usage, readAt)}
}

// withPod gives the pod a memory-backed emptyDir and an init container, if the volume has a name.
func (n oneNode) withPod(name, request, usage, volume string) oneNode {
	pod := fixture.Pod("x/"+name, "n", "memory="+request, "")
	if volume != "" {
		fixture.WithMemoryVolume(volume, "", pod)
	}
	return n.with(pod, fixture.PodMetrics("x/"+name, "cpu=1m memory="+usage, readAt))
}

func (n oneNode) with(more ...kube.Object) oneNode { return append(n[:len(n):len(n)], more...) }

// statsWith adds a pod's working set and disk usage, in MiB.
func statsWith(stats *kube.KubeletStats, name string, memory, disk uint64) *kube.KubeletStats {
	var pod kube.PodStats
	pod.PodRef.Namespace, pod.PodRef.Name = "x", name
	pod.Memory.WorkingSetBytes, pod.EphemeralStorage.UsedBytes = new(memory<<20), new(disk<<20)
	stats.Pods = append(stats.Pods, pod)
	return stats
}

func wantAndNever(t *testing.T, output string, says, never []string) {
	t.Helper()
	wantPhrases(t, output, says...)
	text := strings.Join(strings.Fields(output), " ")
	for _, phrase := range never {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in:\n%s", phrase, output)
		}
	}
}

func TestExplainClaimsOnlyWhatIsTrueOfEachKindOfNode(t *testing.T) {
	light := nodeUsing("", "v1.34.3", "32Gi", "30Gi", "2Gi").withPod("p", "1Gi", "1Gi", "")
	// These are a real node's figures. Its kubelet had 31Mi left.
	model := nodeUsing("", "v1.34.3", "1510152Ki", "998152Ki", "1171792Ki").withPod("model", "960Mi", "360Ki", "m")
	hard := fixture.Configz("n", "memory.available=100Mi nodefs.available=100Mi", "")
	gke := nodeUsing("cloud.google.com/gke-nodepool=a", "v1.33.5-gke.1200000", "7658196Ki", "5778132Ki", "6200Mi")
	windows := func(usage string) oneNode {
		n := nodeUsing("", "v1.34.3", "16Gi", "15884Mi", usage)
		n[0].(*corev1.Node).Status.NodeInfo.OperatingSystem = "windows"
		return n.withPod("web", "7000Mi", "7000Mi", "")
	}
	adapter := nodeUsing("", "v1.34.3", "32Gi", "30Gi", "2Gi")
	adapter[1].(*metricsv1beta1.NodeMetrics).Window.Duration = 5 * time.Minute
	for _, c := range []struct {
		name        string
		node        oneNode
		level       string
		says, never []string
	}{
		{
			"an idle node with a reservation of its own", light, "no",
			[]string{"not in danger of running out of memory", "At least 28672Mi of memory is left", "disk, inodes and PIDs were not read"}, nil,
		},
		{
			"an emptyDir whose writer has ended", model.with(hard), "unknown",
			[]string{"memory-backed emptyDir of x/model", "too incomplete"},
			[]string{"not in danger", "outside pods", "system_over_reservation", "systemReserved"},
		},
		{"the same without the threshold", model, "unknown", []string{"memory-backed emptyDir of x/model"}, []string{"outside pods"}},
		{
			"the same with the kubelet's stats",
			model.with(hard, statsWith(fixture.Stats("n", "node=1171792Ki pods=944Mi", readAt), "model", 944, 0)), "close",
			[]string{"The pods: 31Mi left", "1 x/model none 0 960Mi 944Mi within"}, []string{"emptyDir"},
		},
		{"an ordinary Istio pod", gke.withPod("web", "5Gi", "5100Mi", "istio-envoy").with(hard), "no", nil, []string{"emptyDir"}},
		{
			"k3s", nodeUsing("", "v1.34.3+k3s1", "8Gi", "8Gi", "8000Mi").withPod("web", "1Gi", "7000Mi", ""), "close",
			[]string{"192Mi of memory is left.", "has no memory threshold", "The kernel kills in its own order"},
			[]string{"before eviction", "kubelet's order", "close to evicting"},
		},
		{
			"huge pages before 1.37",
			nodeUsing("", "v1.36.1", "12Gi hugepages-2Mi=4Gi", "8092Mi", "8000Mi").withPod("web", "1Gi", "7000Mi", ""), "close",
			[]string{"counts huge pages as available", "The kernel kills in its own order"}, []string{"before eviction", "kubelet's order"},
		},
		{
			"huge pages from 1.37",
			nodeUsing("", "v1.37.0", "12Gi hugepages-2Mi=4Gi", "8092Mi", "8000Mi").withPod("web", "1Gi", "7000Mi", ""), "close",
			[]string{"before eviction", "kubelet's order"}, []string{"kernel"},
		},
		{"Windows", windows("16000Mi"), "unknown", []string{"committed memory"}, []string{"systemd-cgtop", "before eviction"}},
		{"an idle Windows node", windows("8000Mi"), "unknown", []string{"committed memory"}, nil},
		{"prometheus-adapter", adapter.withPod("p", "1Gi", "1Gi", ""), "unknown", []string{"prometheus-adapter", "--kubelet.stats"}, nil},
		{
			"a pod that is further over than the system",
			nodeUsing("eks.amazonaws.com/nodegroup=a", "v1.34.1-eks-113cf36", "7725Mi", "7051Mi", "7615Mi").
				withPod("leaky", "1Gi", "6615Mi", "").withPod("quiet", "512Mi", "300Mi", ""), "close",
			[]string{"Next: start with x/leaky, which is 5591Mi over its request"}, []string{"outside pods"},
		},
		{
			"a system that is further over than the pods",
			nodeUsing("", "v1.34.1", "10000Mi", "9000Mi", "9800Mi").withPod("p", "7000Mi", "7100Mi", ""), "close",
			[]string{"Next: find what runs outside pods"}, nil,
		},
		{
			"a soft threshold", light.with(fixture.Configz("n", "memory.available=100Mi", "memory.available=30000Mi")), "close",
			[]string{"720Mi left (capacity 32768Mi - usage 2048Mi - soft threshold 30000Mi)"}, nil,
		},
		{
			"a disk that fills",
			light.withPod("logs", "1Gi", "1Mi", "").
				with(hard, statsWith(statsWith(fixture.Stats("n", "disk=128Mi", readAt), "p", 1, 2), "logs", 1, 800)), "close",
			[]string{"Disk space: 28Mi left (nodefs.available 128Mi of 1000Mi - threshold 100Mi)", "for disk space", "1 x/logs none 0 0 800Mi 800Mi 2 x/p"},
			[]string{"were not read"},
		},
		{"a disk that is full", light.with(hard, fixture.Stats("n", "disk=0", readAt)), "yes", []string{"Disk space: 100Mi over"}, nil},
		{"a disk with room", light.with(hard, fixture.Stats("n", "", readAt)), "no", []string{"This node is not in danger It reports"}, nil},
		{"stale stats", light.with(hard, fixture.Stats("n", "disk=0", readAt.Add(-time.Hour))), "no", []string{"were not read"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			dump := dumpOfObjects(t, c.node...)
			for _, input := range []string{dump, runProgram(t, dump, "snapshot --from-file -").ok(t)} {
				var got struct{ Danger struct{ Level string } }
				if err := json.Unmarshal([]byte(runProgram(t, input, "explain n -o json --from-file -").ok(t)), &got); err != nil {
					t.Fatal(err)
				}
				if got.Danger.Level != c.level {
					t.Errorf("the level is %s, want %s", got.Danger.Level, c.level)
				}
				wantAndNever(t, runProgram(t, input, "explain n --long --from-file -").ok(t), c.says, c.never)
			}
		})
	}
}

func TestTheHeadlineClaimsOnlyWhatWasRead(t *testing.T) {
	using := func(usage string) oneNode {
		return nodeUsing("", "v1.34.3", "32Gi", "30Gi", usage).withPod("p", "1Gi", "1Gi", "")
	}
	for want, node := range map[string]oneNode{
		"**No node is in danger of running out of memory.**":                       using("2Gi"),
		"**No node is in danger.**":                                                using("2Gi").with(fixture.Stats("n", "", readAt)),
		"The eviction threshold of 1 node is unknown; --kubelet.configz reads it.": using("29Gi"),
	} {
		wantPhrases(t, runProgram(t, dumpOfObjects(t, node...), "report -o markdown --from-file -").ok(t), want)
	}
}

func TestALargerReservationIsNotSaidToKeepPodsThatUseMore(t *testing.T) {
	wantAndNever(t, runProgram(t, "", "--demo explain example-database-1").ok(t),
		[]string{"today's requests would still fit. But the pods use 64Mi more than that"}, []string{"pods would still fit"})
}

func TestThePartsOfAMachineAddUp(t *testing.T) {
	cordoned := runProgram(t, "", "--demo explain example-batch-2").ok(t)
	wantAndNever(t, cordoned, []string{"- takes no pods 2820m"}, nil)
	wantPartsAddUp(t, cordoned)
	failedGPU := runProgram(t, "", "--demo explain example-gpu-2").ok(t)
	wantAndNever(t, failedGPU, []string{"- unhealthy 0 0 0 0 1", "+ past allocatable 0 0 0 0 1"}, []string{"unexplained", "not reserved"})
	wantPartsAddUp(t, failedGPU)

	random := rand.New(rand.NewPCG(1, 2))
	size := func(from, to int) string { return fmt.Sprint(from<<10+random.IntN((to-from)<<10), "Ki") }
	for range 15 {
		n := nodeUsing("", "v1.34.1", size(4000, 5000), size(3000, 4000)+" pods=100", "1Gi").
			withPod("a", size(1000, 4500), "1Mi", "").
			with(fixture.OwnedBy("DaemonSet", "d", fixture.Pod("x/d", "n", "memory="+size(1, 100), "")),
				fixture.Configz("n", "memory.available=7%", ""))
		n[0].(*corev1.Node).Spec.Unschedulable = random.IntN(2) == 0
		wantPartsAddUp(t, runProgram(t, dumpOfObjects(t, n...), "explain n --from-file -").ok(t))
	}
}

// wantPartsAddUp does the sums of "Where the machine went" as a reader would.
func wantPartsAddUp(t *testing.T, output string) {
	t.Helper()
	_, table, _ := strings.Cut(output, "Where the machine went")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := regexp.MustCompile(`(?m)^  (capacity|[-+=] [a-zA-Z -]+?) +(-?\d.*)$`).FindAllStringSubmatch(table, -1)
	if len(rows) < 5 {
		t.Fatalf("no table in:\n%s", output)
	}
	sums := make([]int, len(strings.Fields(rows[0][2])))
	for _, row := range rows {
		for column, cell := range strings.Fields(row[2]) {
			value, err := strconv.Atoi(strings.TrimRight(cell, "mMi"))
			switch sign := row[1][0]; {
			case err != nil, sign == '=' && sums[column] != value:
				t.Errorf("%s is %s, after terms that leave %d, in:%s", row[1], cell, sums[column], table)
			case sign == '-':
				sums[column] -= value
			case sign != '=':
				sums[column] += value
			}
		}
	}
}
