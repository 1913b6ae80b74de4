//go:build e2e && linux

// Package karpenter_test holds the answers about autoscaled pools to the real Karpenter and scheduler.
package karpenter_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var (
	questions = flag.Int("questions", 0, "how many seeded questions to ask")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first")
	keep      = flag.String("keep", "", "a directory for each cluster's snapshot and each question's manifest")
)

// casesAtOnce share a cluster, and so the machine types that it shows.
const casesAtOnce = 40

const cordonTaint = "node.kubernetes.io/unschedulable:NoSchedule"

const enough, tooFew, cannotTell = "enough", "too_few", "cannot_tell"

// answer is what the tests read of the JSON.
type answer struct {
	Verdict  string
	ScaleUp  []struct{ Count int }
	Findings []struct{ Code, Verdict, Message string }
}

func TestVerdictsHoldWithTheRealKarpenter(t *testing.T) {
	if *questions == 0 {
		t.Skip("Karpenter takes minutes to build: make e2e-karpenter runs this")
	}
	var all []*seeded
	for seed := range *questions {
		all = append(all, newSeeded(*firstSeed+seed))
	}
	tally := map[string]int{}
	for cases := range slices.Chunk(all, casesAtOnce) {
		t.Run("from "+cases[0].name, func(t *testing.T) { runCases(t, cases, tally) })
	}
	t.Log(tally)
	if 10*tally[cannotTell] > *questions {
		t.Errorf("%d of %d answers are cannot_tell", tally[cannotTell], *questions)
	}
	if min(tally["enough with new nodes"], tally["at_ceiling"]) < *questions/10 {
		t.Error("both a yes with new nodes and a no at the ceiling should be common")
	}
}

func runCases(t *testing.T, cases []*seeded, tally map[string]int) {
	c := startCluster(t)
	c.prepare(t, cases)
	program := testenv.Build(t, "capacity-exporter")
	snapshot := testenv.WriteFile(t, "snapshot.json", testenv.Run(t, "", program, "snapshot", "--kubeconfig", c.Kubeconfig).OK(t))
	if *keep != "" {
		testenv.Run(t, "", "cp", snapshot, filepath.Join(*keep, cases[0].name+".json")).OK(t)
	}
	answers, manifests, drain := make([]answer, len(cases)), "", []string{"drain", "--ignore-daemonsets"}
	for i, one := range cases {
		manifest, args := one.deployments(one.asked...), []string{"fit", "-f", "-"}
		if len(one.asked) == 0 {
			node := c.nodes(t, "case="+one.name)[0].Name
			args, drain = []string{"simulate", "drain", node}, append(drain, node)
		}
		if manifests += manifest; *keep != "" {
			testenv.Must(t, os.WriteFile(filepath.Join(*keep, one.name+".yaml"), []byte(manifest), 0o600))
		}
		result := testenv.Run(t, manifest, program, append(args, "--from-file", snapshot, "-o", "json")...)
		if err := json.Unmarshal([]byte(result.Stdout), &answers[i]); err != nil {
			t.Fatalf("%s: %v: %s", one.name, err, result.Stderr)
		}
	}
	c.Apply(t, manifests)
	if len(drain) > 2 {
		// Karpenter knows a cordon by its taint, and the controller that adds that does not run here.
		c.Kubectl(t, slices.Concat([]string{"taint", "nodes"}, drain[2:], []string{cordonTaint})...)
		c.Kubectl(t, drain...)
	}
	// Karpenter looks at the pods that still wait every ten seconds.
	c.settle(t, 45*time.Second)
	bound := c.bound(t)
	for i, one := range cases {
		a, succeeded := answers[i], bound[one.name] == one.wanted()
		tally[a.Verdict]++
		if len(a.ScaleUp) > 0 {
			tally[a.Verdict+" with new nodes"]++
		}
		if len(a.Findings) > 0 && a.Findings[0].Code == "at_ceiling" {
			tally["at_ceiling"]++
		}
		var types []string
		for _, node := range c.nodes(t, "case="+one.name) {
			types = append(types, node.Labels[typeKey]+" "+node.Labels[zoneKey])
		}
		story := fmt.Sprintf("%s: %d of %d pods were bound, on %q, and we said %+v\npools: %+v\nasked: %+v",
			one.name, bound[one.name], one.wanted(), types, a, one.pools, one.asked)
		if a.Verdict == cannotTell {
			tally[fmt.Sprint("cannot_tell, of which succeeded ", succeeded)]++
			t.Log(story)
		} else if succeeded != (a.Verdict == enough) {
			t.Error(story)
		}
	}
}

// prepare lets Karpenter make nodes for the running pods, and then sets each pool's limit by what it has.
func (c *cluster) prepare(t *testing.T, cases []*seeded) {
	manifests := ""
	for _, one := range cases {
		manifests += "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + one.name + "}}\n" +
			one.poolManifests() + one.deployments(one.running)
	}
	c.Apply(t, manifests)
	testenv.Eventually(t, 10*time.Minute, func() error {
		bound := c.bound(t)
		if at := slices.IndexFunc(cases, func(one *seeded) bool { return bound[one.name] < one.running.replicas }); at >= 0 {
			return fmt.Errorf("the pods of %s have no nodes", cases[at].name)
		}
		return nil
	})
	c.settle(t, 10*time.Second)
	manifests = ""
	for _, one := range cases {
		for i := range one.pools {
			var cores, bytes int64
			nodes := c.nodes(t, "karpenter.sh/nodepool="+one.pools[i].name)
			for _, node := range nodes {
				cores, bytes = cores+node.Status.Capacity.Cpu().Value(), bytes+node.Status.Capacity.Memory().Value()
			}
			one.limit(&one.pools[i], int64(len(nodes)), cores, bytes>>30)
		}
		manifests += one.poolManifests()
	}
	c.Apply(t, manifests)
	c.Kubectl(t, "wait", "--for=condition=Ready", "nodepools", "--all", "--timeout=5m")
	c.settle(t, 5*time.Second)
}
