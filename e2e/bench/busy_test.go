//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// fullShare is how much of a well-packed cluster's CPU is requested.
const fullShare = 0.87

// secondRelease is the yardstick for the questions.
const secondRelease = "3948f91"

// busyFiles is a cluster whose workloads have the rules of real ones.
type busyFiles struct {
	// manifest has every Deployment with a tenth more CPU, and waiting a Pending pod for every second node.
	snapshot, manifest, waiting string
}

func writeList(b *testing.B, items []kube.Object, more ...string) string {
	for _, item := range items {
		for _, kind := range kube.Kinds(kube.ForEverything) {
			if kind.Holds(item) {
				kind.Stamp(item)
			}
		}
		text, err := json.Marshal(item)
		testenv.Must(b, err)
		more = append(more, string(text))
	}
	return testenv.WriteFile(b, "list.json", `{"apiVersion":"v1","kind":"List","items":[`+strings.Join(more, ",")+"]}")
}

func writeBusy(b *testing.B, nodes int) busyFiles {
	header := kube.NewSnapshotHeader(time.Now())
	objects := append([]kube.Object{header}, simulatetest.Busy(nodes, fullShare)...)
	var read []string
	for _, kind := range kube.Kinds(kube.ForEverything) {
		if kind.Resource != "" && !kind.Polled {
			read = append(read, fmt.Sprintf(`{"apiVersion":%q,"kind":"%sList","items":[]}`, kind.APIVersion, kind.Name))
		}
	}
	var changed, waiting []kube.Object
	for _, object := range objects {
		deployment, isDeployment := object.(*appsv1.Deployment)
		if !isDeployment {
			continue
		}
		deployment = deployment.DeepCopy()
		template := &deployment.Spec.Template
		if len(waiting) < nodes/2 {
			pod := fixture.Pod(deployment.Namespace+"/"+deployment.Name+"-late", "", "", "")
			pod.Labels, pod.Spec = template.Labels, *template.Spec.DeepCopy()
			waiting = append(waiting, fixture.Unschedulable("", pod))
		}
		requests := template.Spec.Containers[0].Resources.Requests
		requests[corev1.ResourceCPU] = *resource.NewMilliQuantity(requests.Cpu().MilliValue()*11/10, resource.DecimalSI)
		changed = append(changed, deployment)
	}
	return busyFiles{
		writeList(b, objects, read...), writeList(b, changed), writeList(b, slices.Concat(objects, waiting), read...),
	}
}

// answerOn runs a question, and prints its cost with the answer's first line.
func answerOn(b *testing.B, program, dump, question string) wholeRun {
	run := runOnDump(b, dump, program, strings.Fields(question)...)
	lines := strings.Split(string(run.output), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return line != "" && !strings.HasPrefix(line, "From a file") })
	question, _, _ = strings.Cut(question, " /")
	fmt.Printf("  %s %s: %.2f s, %.0f MiB: %.70s\n", filepath.Base(program), question, run.cpuSeconds, 1024*run.gibibytes, lines[at])
	return run
}

func BenchmarkUpgradeBesideDrains(b *testing.B) {
	program, dump := testenv.Build(b, "capacity-exporter"), writeBusy(b, 300).snapshot
	fmt.Printf("\nOn 300 nodes that are %.0f%% full:\n", 100*fullShare)
	drains := answerOn(b, program, dump, "simulate drain --each node")
	for _, strategy := range []string{"eks", "gke", "aks", "in-place"} {
		run := answerOn(b, program, dump, "simulate upgrade --strategy "+strategy)
		judge(b, "upgrade over the drains", run.cpuSeconds/drains.cpuSeconds, 10)
	}
}

// BenchmarkQuestions measures whole runs on full clusters, reading included.
func BenchmarkQuestions(b *testing.B) {
	program, release := testenv.Build(b, "capacity-exporter"), buildRelease(b, secondRelease)
	files := map[int]busyFiles{100: writeBusy(b, 100), 300: writeBusy(b, 300), 1000: writeBusy(b, 1000)}
	fmt.Println()
	for _, q := range []struct {
		nodes    int
		question string
		most     float64
	}{
		{100, "simulate drain --each zone", 1.0 / 20}, {300, "simulate drain --each zone", 1.0 / 20},
		{100, "simulate lose --each zone", 1.0 / 5},
		{1000, "simulate shrink --survive node --max-requested 100", 1.0 / 10},
		{100, "fit --upgrade -f " + files[100].manifest, 1.0 / 5},
	} {
		dump := files[q.nodes].snapshot
		// A short run varies by a fifth, and the release's long one evens that out.
		ours := median(first(3, func(int) float64 { return answerOn(b, program, dump, q.question).cpuSeconds }))
		theirs := answerOn(b, release, dump, q.question).cpuSeconds
		judge(b, fmt.Sprint("at ", q.nodes, " nodes, over the release"), ours/theirs, q.most)
	}
	large := files[1000]
	answerOn(b, program, large.snapshot, "fit -f "+large.manifest)
	growth := func(small, large, question string) {
		ofSmall, ofLarge := answerOn(b, program, small, question), answerOn(b, program, large, question)
		judge(b, "from 100 to 1,000 nodes", ofLarge.cpuSeconds/ofSmall.cpuSeconds, 12)
	}
	growth(files[100].snapshot, large.snapshot, "simulate machines")
	growth(files[100].waiting, large.waiting, "fit --pending")

	var oneByOne float64
	for _, question := range []string{
		"report --by pool", "simulate drain --each node", "simulate lose --each node", "simulate lose --each zone",
		"simulate peak", "simulate shrink",
	} {
		oneByOne += answerOn(b, program, large.snapshot, question).cpuSeconds
	}
	check := answerOn(b, program, large.snapshot, "check")
	judge(b, "check over its questions", check.cpuSeconds/oneByOne, 1)
	judge(b, "check's peak memory over 512 MiB", 2*check.gibibytes, 1)
}
