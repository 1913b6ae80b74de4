//go:build e2e

// Package fit_test checks fit against the real API server, scheduler and quota controller.
package fit_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const (
	cases = 240
	// From this seed on the cluster has a default PriorityClass.
	firstWithDefaultClass = 200
	// leastDecided is how many cases each constraint must decide.
	leastDecided = 3
)

var stride = flag.Int("stride", 4, "run one in this many of the seeded cases")

// One case runs alone with -run 'TestExactlyAsManyAreBoundAsFitSays/case-17$' -stride 1.
func TestExactlyAsManyAreBoundAsFitSays(t *testing.T) {
	testenv.Build(t, "capacity-exporter")
	c, results := startCluster(t), &results{decided: map[string]int{}}
	runSeeds := func(from, to int) {
		var group errgroup.Group
		group.SetLimit(6)
		for seed := from; seed < to; seed += max(*stride, 1) {
			group.Go(func() error {
				s := newScenario(seed)
				t.Run(s.name, func(t *testing.T) { results.add(c.check(t, s)) })
				return nil
			})
		}
		_ = group.Wait()
	}
	runSeeds(0, firstWithDefaultClass)
	c.Apply(t, "---\n"+defaultClass)
	c.awaitAdmission(t, elsewhere, func(pod *corev1.Pod, err error) bool { return err == nil && pod.Spec.PriorityClassName == "standard" })
	runSeeds(firstWithDefaultClass, cases)

	t.Logf("%d cases bound %d pods, and %d had room for none", results.cases, results.bound, results.empty)
	if results.cases < cases {
		return // some failed, or were left out by -run or -stride
	}
	if results.empty > cases/3 {
		t.Errorf("too many cases have room for none")
	}
	for _, name := range slices.Sorted(maps.Keys(constraints())) {
		if t.Logf("%3d decided by %s", results.decided[name], name); results.decided[name] < leastDecided {
			t.Errorf("%s decides too few cases", name)
		}
	}
}

type results struct {
	sync.Mutex
	cases, empty int
	bound        int64
	decided      map[string]int
}

func (r *results) add(bound int64, decisive []string) {
	r.Lock()
	defer r.Unlock()
	r.cases, r.bound = r.cases+1, r.bound+bound
	if bound == 0 {
		r.empty++
	}
	for _, name := range decisive {
		r.decided[name]++
	}
}

// check returns how many pods were bound, and the constraints without which fit would have said another number.
func (c cluster) check(t *testing.T, s *scenario) (bound int64, decisive []string) {
	c.build(t, s)
	defer c.demolish(t, s)
	manifest := s.manifest(t)
	answer := c.fit(t, s, manifest, "-f", "-")
	before := c.read(t, s)
	if s.chance(20) {
		snapshot := testenv.WriteFile(t, "snapshot.json", c.run(t, s, "", "snapshot").OK(t))
		replayed := decode(t, testenv.Run(t, manifest, testenv.Build(t, "capacity-exporter"),
			"fit", "-o", "json", "--from-file", snapshot, "-l", fence+"="+s.name, "-f", "-"))
		if diff := cmp.Diff(answer, replayed); diff != "" {
			t.Errorf("the snapshot answers otherwise than its cluster:\n%s", diff)
		}
	}

	pods, refusal := c.attempt(t, s, answer.Fits+1)
	onNode := map[string]int64{}
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			onNode[pod.Spec.NodeName]++
			bound++
		} else if s.chance(20) {
			if late := c.fit(t, s, "", "--pod", s.name+"/"+pod.Name); late.Fits != 0 || late.SchedulerMessage == "" {
				t.Errorf("of the pod that is left Pending, fit says %+v", late)
			}
		}
	}
	if bound != answer.Fits || answer.UpperBound {
		t.Fatalf("%d are bound (%v; refusal: %v), and fit said:\n%s\nof:\n%s", bound, onNode, refusal, asYAML(t, answer), manifest)
	}
	if byAdmission := answer.LimitedBy == "quota" || answer.Workloads[0].Refusal != ""; byAdmission != (refusal != nil) {
		t.Errorf("fit blames %s, and the API server's refusal is: %v", answer.LimitedBy, refusal)
	}
	for _, node := range answer.Nodes {
		if got := onNode[node.Name]; got > node.Fits || got < node.Fits && refusal == nil {
			t.Errorf("%s took %d, and fit said %d", node.Name, got, node.Fits)
		}
	}
	return bound, before.decisive(t, bound, constraints())
}

// manifest is the candidate as a Pod or as a Deployment's template, which the API server does not default.
func (s *scenario) manifest(t *testing.T) string {
	pod := s.candidate
	if pod.Spec.ActiveDeadlineSeconds != nil {
		return asYAML(t, pod)
	}
	return asYAML(t, &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: pod.ObjectMeta,
		Spec: appsv1.DeploymentSpec{Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}},
	})
}

func asYAML[T any](t *testing.T, value T) string {
	text, err := yaml.Marshal(value)
	testenv.Must(t, err)
	return string(text)
}

func (c cluster) run(t *testing.T, s *scenario, stdin string, args ...string) testenv.Result {
	return testenv.Run(t, stdin, testenv.Build(t, "capacity-exporter"), append(args, "--kubeconfig", c.Kubeconfig, "-l", fmt.Sprintf("%s=%s", fence, s.name))...)
}

func (c cluster) fit(t *testing.T, s *scenario, stdin string, args ...string) *fitAnswer {
	return decode(t, c.run(t, s, stdin, append([]string{"fit", "-o", "json"}, args...)...))
}

// fitAnswer is what the tests read of fit's JSON.
type fitAnswer struct {
	Verdict, LimitedBy string
	SchedulerMessage   string
	Fits, FitsAtLeast  int64
	UpperBound         bool
	Unmodelled, Notes  []string
	Remedies           []struct{ Detail string }
	Workloads          []struct {
		Refusal  string
		Requests map[string]string
	}
	Nodes []struct {
		Name, LimitedBy    string
		Fits, Placed       int64
		BlockedBy, Details []string
	}
}

// decode reads an answer to a question about one pod, whose exit code is 1 if and only if none fits.
func decode(t *testing.T, result testenv.Result) *fitAnswer {
	answer := &fitAnswer{}
	if err := json.Unmarshal([]byte(result.Stdout), answer); err != nil || int64(result.ExitCode) != 1-min(answer.Fits, 1) {
		t.Fatalf("fit left %+v: %v", result, err)
	}
	return answer
}
