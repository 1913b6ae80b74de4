package main

import (
	stdcmp "cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
)

const oneAnswerConfig = `version: 1
resourcePools:
- {name: open, default: true, namespace: shop, classes: [{name: small, cpu: 500m, memory: 1Gi}]}
- {name: team, namespace: lab, quota: {cpu: 6}, classes: [{name: large, cpu: 1500m, memory: 3Gi, tolerations: [{key: dedicated}]}]}
`

// randomCluster has what the three ways of reading once treated differently: anti-affinity, nominated
// pods, priorities, policies, pods that did not report, and a kubelet whose clock runs ahead.
func randomCluster(random *rand.Rand, now time.Time) []kube.Object {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var objects []kube.Object
	nodes := 3 + random.IntN(3)
	for i := range nodes {
		name := fmt.Sprint("n", i)
		labels := fmt.Sprintf("%s=%s zone=%s agentpool=%s", corev1.LabelHostname, name, pick("a", "b"), pick("p", "q"))
		node := fixture.Node(name, labels, fmt.Sprintf("cpu=%s memory=16Gi pods=12", pick("4", "8")), "memory=15Gi")
		if random.IntN(4) == 0 {
			node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		}
		measured := now
		if i == 0 {
			measured = now.Add(time.Duration(random.IntN(2)) * time.Hour)
		}
		reading := fixture.NodeMetrics(
			name,
			fmt.Sprintf("cpu=%dn memory=%dMi", random.IntN(4e9), random.IntN(16e3)),
			measured,
		)
		objects = append(objects, node, reading)
	}
	for i := range 4 + random.IntN(16) {
		id, node := fmt.Sprintf("%s/p%d", pick("shop", "lab", "default"), i), fmt.Sprint("n", random.IntN(nodes))
		pod := fixture.Pod(
			id,
			node,
			fmt.Sprintf("cpu=%dm memory=%dMi", random.IntN(1200), random.IntN(3000)),
			pick("", "memory=4Gi"),
		)
		pod.Spec.Priority = new(random.Int32N(3) - 1)
		if random.IntN(6) == 0 {
			pod.Spec.NodeName, pod.Status.Phase, pod.Status.NominatedNodeName = "", corev1.PodPending, pick("", node)
		} else if random.IntN(5) > 0 {
			usage := fmt.Sprintf("cpu=%dn memory=%dMi", random.IntN(1e9), random.IntN(2000))
			objects = append(objects, fixture.PodMetrics(id, usage, now))
		}
		if random.IntN(6) == 0 {
			key := pick(corev1.LabelHostname, corev1.LabelHostname, "zone")
			term := corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{}}
			if random.IntN(3) == 0 {
				// The cluster has no Namespace objects, so this makes an upper bound.
				term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: fixture.Pairs("team=a")}
			}
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term},
			}}
		}
		objects = append(objects, pod)
	}
	meta := metav1.ObjectMeta{Namespace: pick("shop", "lab", "default"), Name: "rule"}
	hard := fixture.Resources("pods=" + pick("3", "9", "99"))
	quota := &corev1.ResourceQuota{
		ObjectMeta: meta,
		Status:     corev1.ResourceQuotaStatus{Hard: hard, Used: fixture.Resources("pods=1")},
	}
	limits := &corev1.LimitRange{ObjectMeta: meta, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
		{Type: corev1.LimitTypeContainer, Max: fixture.Resources("memory=" + pick("2Gi", "8Gi"))},
	}}}
	return append(objects, quota, limits)
}

// sourcesOf serves a cluster, and returns the flags that name it, its dump and its snapshot.
func sourcesOf(t *testing.T, objects []kube.Object, fault apiservertest.Fault) map[string]string {
	api := &apiservertest.Server{}
	api.Put(objects...)
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	live := "--kubeconfig " + tempFile(t, "kubeconfig", fmt.Sprintf(
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}",
		server.URL,
	))

	// As kubectl get --raw prints each kind.
	var dump strings.Builder
	for _, kind := range kube.Kinds(kube.ForEverything) {
		items := slices.DeleteFunc(slices.Clone(objects), func(o kube.Object) bool { return !kind.Holds(o) })
		if encoded, err := json.Marshal(items); err == nil && kind.Resource != "" {
			fmt.Fprintf(&dump, `{"apiVersion":%q,"kind":"%sList","items":%s}`+"\n", kind.APIVersion, kind.Name, encoded)
		}
	}
	api.SetFault(fault)
	return map[string]string{
		"live":     live,
		"dump":     "--from-file " + tempFile(t, "dump.json", dump.String()),
		"snapshot": "--from-file " + tempFile(t, "snapshot.json", runProgram(t, "", "snapshot "+live).ok(t)),
	}
}

// startServing runs serve until the test ends, and returns a function that gets a path, once it has synced.
func startServing(t *testing.T, args string, synced func(scrape string) bool) func(path string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		args := "serve --web.enable-fit --web.disable-exporter-metrics --web.listen-address " + address + " " + args
		run(t.Context(), strings.Fields(args), environment{stdout: io.Discard, stderr: io.Discard})
	})
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	get := func(path string) string {
		response, err := client.Get("http://" + address + path)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	for deadline := time.Now().Add(time.Minute); !synced(get("/metrics")); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("serve %s never synced:\n%s", args, get("/metrics"))
		}
	}
	return get
}

func everySourceIsUp(scrape string) bool {
	down := regexp.MustCompile(`(?m)^capacity_exporter_source_up.* 0$`)
	return strings.Contains(scrape, "capacity_exporter_source_up{") && !down.MatchString(scrape)
}

// figuresOf leaves out what tells one source from another: clocks, and when a file was taken.
func figuresOf(text string) string {
	return regexp.MustCompile(`(?m)^.*(capacity_exporter_(source_last|config)|"takenAt).*\n`).ReplaceAllString(text, "")
}

func TestOneAnswerWhoeverAsks(t *testing.T) {
	config := " --config.file " + tempFile(t, "config.yaml", oneAnswerConfig)
	seen := map[string]bool{}
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			first := map[string]string{}
			agree := func(question, asker, answer string) {
				t.Helper()
				first[question] = stdcmp.Or(first[question], figuresOf(answer))
				if diff := cmp.Diff(first[question], figuresOf(answer)); diff != "" {
					t.Errorf("%s, asked of %s:\n%s", question, asker, diff)
				}
			}
			for name, source := range sourcesOf(t, randomCluster(rand.New(rand.NewPCG(seed, 0)), time.Now()), nil) {
				source += config
				get := startServing(t, source, everySourceIsUp)
				scrape := get("/metrics")
				agree("the series", name+" by serve", scrape)
				agree("the series", name+" by report", runProgram(t, "", "report -o prometheus "+source).ok(t))
				for _, args := range []string{"report -o json", "report --by pod -o json", "explain n0 -o json"} {
					agree(args, name, runProgram(t, "", args+" "+source).ok(t))
				}
				for _, query := range []string{"cpu=1", "memory=3Gi&namespace=shop&replicas=9", "class=open/small", "class=team/large"} {
					flags := "--" + strings.ReplaceAll(query, "&", " --")
					text := runProgram(t, "", "fit -o json "+flags+" "+source).stdout
					agree(query, name+" by fit", text)
					agree(query, name+" over HTTP", get("/api/v1/fit?"+query))
					answer := decodeAs[fit.Answer](t, text)
					seen[string(answer.Verdict)], seen[string(answer.LimitedBy)] = true, true
					seen["anti-affinity"] = seen["anti-affinity"] || strings.Contains(text, "pod_anti_affinity")
					checkClassSeries(t, scrape, query, answer)
				}
				checkTotals(t, source)
			}
		})
	}
	for _, outcome := range []string{"enough", "too_few", "cannot_tell", "quota", "limit_range", "anti-affinity"} {
		if !seen[outcome] {
			t.Errorf("no seed came to %s", outcome)
		}
	}
}

// checkClassSeries wants the series of a class to be fit's count, and to be absent where that is only a bound.
func checkClassSeries(t *testing.T, scrape, query string, answer fit.Answer) {
	t.Helper()
	id, isClass := strings.CutPrefix(query, "class=")
	pool, class, _ := strings.Cut(id, "/")
	series := fmt.Sprintf("capacity_class_fits{class=%q,resource_pool=%q} ", class, pool)
	if isBound := answer.UpperBound && answer.Fits > 0; isClass && isBound && strings.Contains(scrape, series) {
		t.Errorf("%s is exported, though fit has only a bound", series)
	} else if isClass && !isBound && !strings.Contains(scrape, fmt.Sprintln(series+strconv.FormatInt(answer.Fits, 10))) {
		t.Errorf("%s is not %d", series, answer.Fits)
	}
}

// checkTotals wants the same requests and limits from every grouping, and the same usage from those of pods.
func checkTotals(t *testing.T, source string) {
	t.Helper()
	type line struct {
		Resource                string
		Requested, Limit, Usage float64
		UsagePartial            bool
	}
	totalBy := func(by string) []line {
		text := runProgram(t, "", "report -o json --resource cpu,memory --by "+by+" "+source).ok(t)
		return decodeAs[struct{ Total struct{ Resources []line } }](t, text).Total.Resources
	}
	ofPods := totalBy("pod")
	if diff := cmp.Diff(ofPods, totalBy("namespace")); diff != "" || len(ofPods) != 2 {
		t.Errorf("-by pod +by namespace:\n%s", diff)
	}
	for _, by := range []string{"node", "pool"} {
		if diff := cmp.Diff(ofPods, totalBy(by), cmpopts.IgnoreFields(line{}, "Usage", "UsagePartial")); diff != "" {
			t.Errorf("-by pod +by %s:\n%s", by, diff)
		}
	}
}

func TestAKindThatCouldNotBeReadTurnsAYesIntoCannotTell(t *testing.T) {
	waiting := fixture.Pod("shop/waiting", "", "cpu=1", "")
	objects := []kube.Object{fixture.Node("n", "", "cpu=4 memory=8Gi pods=9", ""), waiting}
	limitRanges, priorityClasses := kube.KindOf[*corev1.LimitRange](), kube.KindOf[*schedulingv1.PriorityClass]()
	for _, c := range []struct {
		refused kube.Kind
		args    string
		code    int
	}{
		{kube.ResourceQuota, "--cpu 1", 3},
		{kube.ResourceQuota, "--cpu 9", 1},
		{kube.ResourceQuota, "--pod shop/waiting", 0},
		{kube.ResourceQuota, "--pod shop/waiting --replicas 2", 3},
		{limitRanges, "--cpu 1", 3},
		{limitRanges, "--pod shop/waiting", 0},
		{priorityClasses, "--cpu 1", 0},
		{priorityClasses, "--cpu 1 --priority-class gold", 3},
		{priorityClasses, "--cpu 1 --priority-class system-node-critical", 0},
		{kube.KindOf[*nodev1.RuntimeClass](), "--cpu 1", 0},
	} {
		sources := sourcesOf(t, objects, apiservertest.Refuse(http.StatusForbidden, c.refused))
		for _, name := range []string{"live", "snapshot"} {
			got := runProgram(t, "", "fit "+c.args+" "+sources[name])
			names := strings.Contains(got.stdout, c.refused.QualifiedResource()+", which were not read")
			if got.code != c.code || c.code == 3 && !names {
				t.Errorf("%s without %s, %s: want exit %d, got %+v", c.args, c.refused.Resource, name, c.code, got)
			}
		}
	}
}
