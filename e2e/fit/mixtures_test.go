//go:build e2e

package fit_test

import (
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// allMixtures is how many it takes for every rule to decide some.
const allMixtures = 400

var mixtures = flag.Int("mixtures", 40, "how many seeded mixtures to run")

// One case runs alone with -run 'TestTheSchedulerBindsWhatFitSaysOfMixedRules/mix-17$' -mixtures 400.
func TestTheSchedulerBindsWhatFitSaysOfMixedRules(t *testing.T) {
	testenv.Build(t, "capacity-exporter")
	// No controller runs that would take the finalizers off claims and volumes.
	c := cluster{testenv.StartControlPlane(t, "--disable-admission-plugins=StorageObjectInUseProtection")}
	c.Apply(t, "---"+sharedClasses)
	c.StartScheduler(t)
	c.StartControllers(t, "resourcequota", "statefulset", "persistentvolume-binder", "ephemeral-volume",
		"resource-claim-controller")

	exact, ranges := &results{decided: map[string]int{}}, &results{decided: map[string]int{}}
	var group errgroup.Group
	group.SetLimit(20)
	for seed := range *mixtures {
		group.Go(func() error {
			m := newMixture(seed)
			t.Run(m.name, func(t *testing.T) { c.checkMixture(t, m, exact, ranges) })
			return nil
		})
	}
	_ = group.Wait()

	ran := exact.cases + ranges.cases
	t.Logf("%d exact answers and %d ranges were right; %d pods were bound, and %d cases had room for none",
		exact.cases, ranges.cases, exact.bound+ranges.bound, exact.empty+ranges.empty)
	if ran == *mixtures && exact.cases*10 < ran*9 {
		t.Errorf("fewer than nine answers in ten are exact")
	}
	for _, name := range slices.Sorted(maps.Keys(mixedRules())) {
		t.Logf("%3d decided by %s", exact.decided[name], name)
		if ran >= allMixtures && exact.decided[name] == 0 {
			t.Errorf("no case is decided by %s", name)
		}
	}
}

func (c cluster) checkMixture(t *testing.T, m *mixture, exact, ranges *results) {
	before := c.buildMixture(t, m)
	defer c.demolishMixture(t, m)
	manifest, answer := m.workload(t), &fitAnswer{}
	result := testenv.Run(t, manifest, testenv.Build(t, "capacity-exporter"),
		"fit", "-o", "json", "-f", "-", "--kubeconfig", c.Kubeconfig)
	err := json.Unmarshal([]byte(result.Stdout), answer)
	if err != nil {
		t.Fatalf("fit left %+v: %v", result, err)
	}
	least := answer.Fits
	if answer.UpperBound {
		least = answer.FitsAtLeast
	}

	bound, refusal := c.settle(t, m, c.launch(t, m, answer.Fits+1), least)
	if bound < least || bound > answer.Fits {
		t.Fatalf("%d are bound (%s), and fit said %d to %d of:\n%s", bound, refusal, least, answer.Fits, manifest)
	}
	if answer.UpperBound {
		t.Logf("%d are bound, of %d to %d; not modelled: %q", bound, least, answer.Fits, answer.Unmodelled)
		ranges.add(bound, nil)
		return
	}
	decisive := before.decisive(t, bound, mixedRules())
	if m.stateful && slices.Contains(decisive, "volumes") {
		decisive = append(decisive, claimTemplates)
	}
	t.Logf("exactly %d are bound, decided by %q", bound, decisive)
	exact.add(bound, decisive)
}

const claimTemplates = "volumes: a StatefulSet's claim templates"

// mixedRules has, for each rule of the mixtures, the change that lifts it.
func mixedRules() map[string]func(*world) {
	type constraint = corev1.TopologySpreadConstraint
	spread := func(change func(*constraint)) func(*world) {
		return candidate(func(s *corev1.PodSpec) {
			for i := range s.TopologySpreadConstraints {
				change(&s.TopologySpreadConstraints[i])
			}
		})
	}
	terms := func(change func(*corev1.PodAffinityTerm)) func(*world) {
		return candidate(func(s *corev1.PodSpec) {
			var lists [2][]corev1.PodAffinityTerm
			if s.Affinity.PodAffinity != nil {
				lists[0] = s.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			}
			if s.Affinity.PodAntiAffinity != nil {
				lists[1] = s.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			}
			for _, list := range lists {
				for i := range list {
					change(&list[i])
				}
			}
		})
	}
	rules := map[string]func(*world){
		"spread":                     candidate(func(s *corev1.PodSpec) { s.TopologySpreadConstraints = nil }),
		"spread: maxSkew above 1":    spread(func(c *constraint) { c.MaxSkew = 1 }),
		"spread: minDomains":         spread(func(c *constraint) { c.MinDomains = nil }),
		"spread: nodeTaintsPolicy":   spread(func(c *constraint) { c.NodeTaintsPolicy = nil }),
		"spread: nodeAffinityPolicy": spread(func(c *constraint) { c.NodeAffinityPolicy = nil }),
		"spread: matchLabelKeys":     spread(func(c *constraint) { c.MatchLabelKeys = nil }),
		"spread: a second constraint": candidate(func(s *corev1.PodSpec) {
			s.TopologySpreadConstraints = s.TopologySpreadConstraints[:min(1, len(s.TopologySpreadConstraints))]
		}),
		"spread: nodes without the key": func(w *world) {
			for _, c := range w.candidate.Spec.TopologySpreadConstraints {
				each(func(n *corev1.Node) {
					if n.Labels[c.TopologyKey] == "" {
						n.Labels[c.TopologyKey] = "another"
					}
				})(w)
			}
		},
		"its affinity":                candidate(func(s *corev1.PodSpec) { s.Affinity.PodAffinity = nil }),
		"a term's namespaces":         terms(func(term *corev1.PodAffinityTerm) { term.Namespaces = nil }),
		"a term's namespace selector": terms(func(term *corev1.PodAffinityTerm) { term.NamespaceSelector = nil }),

		"volumes":                    candidate(func(s *corev1.PodSpec) { s.Volumes = nil }),
		"volumes: allowedTopologies": each(func(c *storagev1.StorageClass) { c.AllowedTopologies = nil }),
		"volumes: static ones":       each(func(c *storagev1.StorageClass) { c.Provisioner = driver }),
		"volumes: attach limits":     each(func(n *storagev1.CSINode) { n.Spec.Drivers[0].Allocatable = nil }),
		"volumes: a bound one's node affinity": each(func(v *corev1.PersistentVolume) {
			if v.Spec.ClaimRef != nil {
				v.Spec.NodeAffinity = nil
			}
		}),
		"volumes: ReadWriteOncePod": each(func(c *corev1.PersistentVolumeClaim) {
			c.Spec.AccessModes[0] = corev1.ReadWriteMany
		}),
		claimTemplates: func(*world) {}, // checkMixture counts these

		"devices: a template": candidate(func(s *corev1.PodSpec) {
			s.ResourceClaims = slices.DeleteFunc(s.ResourceClaims, func(c corev1.PodResourceClaim) bool {
				return c.ResourceClaimTemplateName != nil
			})
		}),
		"devices: a shared claim": candidate(func(s *corev1.PodSpec) {
			s.ResourceClaims = slices.DeleteFunc(s.ResourceClaims, func(c corev1.PodResourceClaim) bool {
				return c.ResourceClaimName != nil
			})
		}),
		"devices: selectors": each(func(c *resourcev1.ResourceClaimTemplate) {
			c.Spec.Spec.Devices.Requests[0].Exactly.Selectors = nil
		}),
		"devices: those in use": each(
			func(c *resourcev1.ResourceClaim) { c.Status = resourcev1.ResourceClaimStatus{} },
		),
	}
	older := constraints()
	for _, name := range []string{
		"cpu", "memory", "pod slots", "cordons", "taints", "tolerations", "node selectors", "its host ports",
		"plain quotas", "its anti-affinity", "their anti-affinity",
	} {
		rules[name] = older[name]
	}
	return rules
}
