package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// reviewedCluster has 8 cores in zone a and 4 in zone b. Only zone b's pods have room elsewhere.
func reviewedCluster(t *testing.T) (flags string) {
	taken := time.Date(2026, time.March, 4, 5, 6, 0, 0, time.UTC)
	objects := []kube.Object{
		fixture.Node("n1", "agentpool=main "+corev1.LabelTopologyZone+"=a", "cpu=8 memory=16Gi pods=110", ""),
		fixture.Node("n2", "agentpool=main "+corev1.LabelTopologyZone+"=b", "cpu=4 memory=16Gi pods=110", ""),
		fixture.NodeMetrics("n1", "cpu=5 memory=5Gi", taken),
		fixture.NodeMetrics("n2", "cpu=1 memory=2Gi", taken),
	}
	add := func(owner, pod, node, requests, usage string) {
		objects = append(objects, fixture.OwnedBy("StatefulSet", owner, fixture.Pod("shop/"+pod, node, requests, "")))
		if usage != "" {
			objects = append(objects, fixture.PodMetrics("shop/"+pod, usage, taken))
		}
	}
	add("db", "db-0", "n1", "cpu=5 memory=4Gi", "cpu=4 memory=3Gi")
	add("cache", "cache-0", "n1", "cpu=500m memory=3Gi", "cpu=600m memory=1Gi")
	add("cache", "cache-1", "n2", "cpu=500m memory=3Gi", "cpu=600m memory=1Gi")
	add("silent", "silent-0", "n2", "cpu=1 memory=6Gi", "")
	return " --from-file " + tempFile(t, "prod.json", dumpOfObjects(t, objects...))
}

func TestTheShortReview(t *testing.T) {
	got := runProgram(t, "", "report -o markdown"+reviewedCluster(t)).ok(t)
	wantPhrases(t, got,
		"**No node is in danger of running out of memory.**",
		"No pod waits for a node. The fullest pool is main, with 58% of its CPU requested.",
		"Cluster: prod.json. From a file", "2026-03-04 05:06 UTC",
		"| main | 2 | 12.00 | 58% |",
		"**Can each zone be lost?** **No: 1 of 2 zones cannot be lost safely.**", "| a | **no** | 1 | 2 | 1 |", "| b | **cannot tell** | 1 | 2 | 0 |",
		"| shop/cache | memory | 6Gi | 2Gi | 4Gi | | shop/db | memory | 4Gi | 3Gi | 1Gi | | shop/db | cpu | 5 | 4 | 1 | Unused is",
		"1 of 3 workloads has too few readings to be ranked.")
}

func TestTheSavedReportIsDatedAndNamed(t *testing.T) {
	got := runProgram(t, "", "report -o html --cluster.name a<b -l agentpool=main"+reviewedCluster(t)).ok(t)
	wantPhrases(t, got, "<title>Capacity report 2026-03-04 · a&lt;b</title>", "Only the nodes that match agentpool=main",
		"Not tried: the node selector hides nodes")
	if strings.Contains(got, "<a ") {
		t.Error("a saved report has a link, but no server to follow it to")
	}
}

func TestAClusterWithoutZonesOrUsageIsNotCalledSafe(t *testing.T) {
	dump := dumpOfObjects(t, fixture.Node("n1", "", "cpu=4 memory=8Gi pods=110", ""), fixture.Pod("shop/web", "n1", "cpu=1", ""))
	for _, format := range []string{"markdown", "html"} {
		wantPhrases(t, runProgram(t, dump, "report --from-file - -o "+format).ok(t), "1 node cannot be judged",
			"Unknown: no node has the label topology.kubernetes.io/zone.", "Unknown: no workload has usage readings.")
	}
}

func TestAFileWithoutPodsHasUnknownRequests(t *testing.T) {
	dump := dumpOfObjects(t, fixture.Node("n1", "", "cpu=4 memory=8Gi pods=110", ""))
	source := "--from-file " + tempFile(t, "nodes.json", dump)
	get := startServing(t, source, func(scrape string) bool { return strings.Contains(scrape, "capacity_node") })
	for _, page := range []string{get("/"), runProgram(t, "", "report -o html "+source).ok(t)} {
		words := strings.Join(textOf(parsePage(t, page)), " ")
		wantPhrases(t, words, "It is unknown what pods request", "The file has no pods.", "Memory requests unknown")
	}
	for _, answer := range []string{get("/"), get("/?node=n1"), runProgram(t, "", "report "+source).ok(t)} {
		if words := tagsToDrop.ReplaceAllString(answer, " "); strings.Contains(words, " 0%") {
			t.Errorf("a share is 0%%: %s", words)
		}
	}
	if scrape := get("/metrics"); strings.Contains(scrape, "capacity_node_requested") {
		t.Errorf("the series have requests:\n%s", scrape)
	}

	// A list of pods that is empty says that there are none.
	none := runProgram(t, `{"apiVersion":"v1","kind":"PodList","items":[]}`, "report --from-file - "+source)
	wantPhrases(t, none.ok(t), "Pending: no pods.", "TOTAL 4.00 0% 0% -")
}

func TestAFilesPageAndReviewGiveItsDateAndNoAge(t *testing.T) {
	taken := kube.NewSnapshotHeader(time.Date(2020, 2, 3, 4, 5, 0, 0, time.UTC))
	source := "--from-file " + tempFile(t, "old.json", dumpOfObjects(t, taken,
		fixture.Node("n1", "", "cpu=4 memory=8Gi pods=110", ""), fixture.Pod("shop/web", "n1", "cpu=1", "")))
	get := startServing(t, source, func(scrape string) bool { return strings.Contains(scrape, "capacity_node") })
	for _, answer := range []string{
		get("/"), runProgram(t, "", "report -o html "+source).ok(t), runProgram(t, "", "report -o markdown "+source).ok(t),
	} {
		wantPhrases(t, answer, "From a file taken at 2020-02-03 04:05 UTC.")
		if strings.Contains(answer, " ago") || strings.Contains(answer, "<script") {
			t.Errorf("there is an age or a script in %s", answer)
		}
	}
}

var tagsToDrop = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

func TestAFlagOfTheTableIsNeverIgnoredByTheReview(t *testing.T) {
	for _, flag := range []string{"--by node", "--pool general", "--sort usage", "--long", "--over 90", "--resource cpu"} {
		got := runProgram(t, "", "report --demo -o html "+flag)
		if got.code != exitBadInput || !strings.Contains(got.stderr, "-o html is a review of the whole cluster") {
			t.Errorf("-o html %s: exit %d, %s", flag, got.code, got.stderr)
		}
		wantPhrases(t, runProgram(t, "", "report --demo -o markdown "+flag).ok(t), "| NODE | POOL |")
	}
}
