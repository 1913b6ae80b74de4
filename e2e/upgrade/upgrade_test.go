//go:build e2e

package upgrade_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	plainCases, injectedCases = 48, 36
	cases                     = plainCases + injectedCases
	// A rollout has stuck once no pod in the cluster has changed for so long.
	quiet = 6 * time.Second
)

const workload = `---
{apiVersion: apps/v1, kind: %[1]s, metadata: {name: web, namespace: %[2]s}, spec: {%[3]s
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web, cpu: "%[4]d"}}, spec: {
    nodeSelector: {case: %[2]s}, containers: [{name: main, image: example, resources: {requests: {cpu: %[4]dm}}}]}}}}
`

// upgrade has its own namespace and nodes.
type upgrade struct {
	name, setup, before, after       string
	nodes                            []*corev1.Node
	podsBefore, pods, oldCPU, newCPU int
	// isTight marks one that would finish but for its sidecars.
	isTight bool
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func newUpgrade(seed int) upgrade {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	u := upgrade{name: fmt.Sprint("case-", seed), oldCPU: 1000, newCPU: pick(r, 1000, 900, 900, 1100, 1100, 1600)}
	nodes, each := 2+r.IntN(2), 1+r.IntN(2)
	u.pods = nodes*each - r.IntN(2)
	kind, strategy := pick(r, "Deployment", "Deployment", "StatefulSet", "DaemonSet"), ""
	switch kind {
	case "Deployment":
		strategy = "strategy: " + pick(r, "{}", "{type: Recreate}",
			"{rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}",
			"{rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", "{rollingUpdate: {maxSurge: 50%, maxUnavailable: 1}}")
	case "StatefulSet":
		strategy = "updateStrategy: {}"
	default:
		u.pods = nodes
		strategy = "updateStrategy: " + pick(r, "{}", "{rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")
	}
	count := fmt.Sprintf("replicas: %d, ", u.pods)
	if kind == "DaemonSet" {
		count = ""
	}
	u.before = fmt.Sprintf(workload, kind, u.name, count+strategy+",", 1000)
	u.after = fmt.Sprintf(workload, kind, u.name, count+strategy+",", u.newCPU)
	for i := range nodes {
		size := fmt.Sprintf("cpu=%dm memory=4Gi pods=20", each*1000+pick(r, 0, 300, 300, 1200))
		u.nodes = append(u.nodes, fixture.Node(fmt.Sprint(u.name, "-", i), "case="+u.name, size, ""))
	}
	u.setup, u.podsBefore = namespace(u.name, ""), u.pods
	if r.IntN(4) == 0 {
		u.setup += quota(u.name, fmt.Sprint(u.pods+r.IntN(2)))
	}
	return u
}

func quota(namespace, cpu string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: cpu, namespace: %s}, "+
		"spec: {hard: {requests.cpu: %s}}}\n", namespace, cpu)
}

// hasFinished holds if the case has so many pods, each running with this request.
func (u upgrade) hasFinished(pods []corev1.Pod, count, cpu int) bool {
	var all, done int
	for _, pod := range pods {
		if pod.Namespace != u.name {
			continue
		}
		all++
		if pod.Labels["cpu"] == fmt.Sprint(cpu) && pod.Status.Phase == corev1.PodRunning {
			done++
		}
	}
	return all == count && done == all
}

// settle runs the cluster until done holds or, if it is nil, until the pods have stopped changing.
func settle(t *testing.T, c *testenv.ControlPlane, done func([]corev1.Pod) bool) (pods []corev1.Pod) {
	last, changed := "", time.Now()
	testenv.Eventually(t, 2*time.Minute, func() error {
		list, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		pods = list.Items
		var versions strings.Builder
		for _, pod := range pods {
			versions.WriteString(pod.ResourceVersion + " ")
		}
		c.ActAsKubelets(t.Context(), pods)
		if versions.String() != last {
			last, changed = versions.String(), time.Now()
		}
		if done != nil && done(pods) || done == nil && time.Since(changed) > quiet {
			return nil
		}
		return fmt.Errorf("%d pods have not settled", len(pods))
	})
	return pods
}

func TestExitCodesSayWhetherTheRolloutFinishes(t *testing.T) {
	program, c := testenv.Build(t, "capacity-exporter"), testenv.StartControlPlane(t)
	var upgrades []upgrade
	var setup, before, after string
	for seed := range cases {
		u := newUpgrade(seed)
		if seed >= plainCases {
			u = newInjectedUpgrade(seed - plainCases)
		}
		upgrades, setup, before, after = append(upgrades, u), setup+u.setup, before+u.before, after+u.after
		c.CreateNodes(t, u.nodes...)
	}
	startWebhook(t, c)
	c.StartScheduler(t)
	c.StartControllers(t, "deployment", "replicaset", "statefulset", "daemonset", "resourcequota")
	c.Apply(t, setup+before)
	settle(t, c, func(pods []corev1.Pod) bool {
		for _, u := range upgrades {
			if !u.hasFinished(pods, u.podsBefore, u.oldCPU) {
				return false
			}
		}
		return true
	})
	dump := testenv.WriteFile(t, "snapshot.json", testenv.Run(t, "", program, "snapshot", "--kubeconfig", c.Kubeconfig).OK(t))
	c.Apply(t, after)
	pods := settle(t, c, nil)

	counts, bySidecars := map[int]int{}, 0
	for _, u := range upgrades {
		result := testenv.Run(t, u.after, program, "fit", "-f", "-", "--from-file", dump)
		counts[result.ExitCode]++
		finished := u.hasFinished(pods, u.pods, u.newCPU)
		if want := map[bool]int{true: 0, false: 1}[finished]; result.ExitCode != want && result.ExitCode != 3 {
			t.Errorf("finished: %t, but got %+v for\n%s", finished, result, u.after)
		}
		if result.ExitCode == 3 {
			t.Logf("%s (finished: %t): %s", u.name, finished, result.Stdout)
		}
		if u.isTight && !finished && result.ExitCode == 1 {
			bySidecars++
		}
		if isUnchanged := strings.Contains(result.Stdout, "needs nothing"); isUnchanged != (u.before == u.after) {
			t.Errorf("%s: taken as unchanged: %t", u.name, isUnchanged)
		}
	}
	t.Logf("%d finish, %d stick, %d cannot be told", counts[0], counts[1], counts[3])
	t.Logf("%d stick only because of their sidecars", bySidecars)
	if bySidecars < injectedCases/5 {
		t.Error("sidecars should decide some cases")
	}
	if counts[0] < cases/5 || counts[1] < cases/5 || counts[3] > cases/8 {
		t.Error("both verdicts should be common, and few cases should have none")
	}
}
