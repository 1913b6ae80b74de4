package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// labelledNode is a dump of the node a, of the type m6i.xlarge, and of a pod on it.
func labelledNode(labels string) string {
	return `{apiVersion: v1, kind: Node, metadata: {name: a, labels: {node.kubernetes.io/instance-type: m6i.xlarge, ` + labels + `}},
  status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {nodeName: a, containers: [{name: main}]}}`
}

func TestASpotNodeNeverTakesTheOnDemandPrice(t *testing.T) {
	const (
		karpenter = "karpenter.sh/nodepool: main, karpenter.sh/capacity-type: "
		eks       = "eks.amazonaws.com/nodegroup: main, eks.amazonaws.com/capacityType: SPOT"
		onDemand  = "prices: {instanceTypes: {m6i.xlarge: {perHour: 0.2}}, default: {perCoreHour: 1, perGiBHour: 1}}\n"
		both      = "prices: {instanceTypes: {m6i.xlarge: {perHour: 0.2, spotPerHour: 0.08}}}\n"
		pool      = "nodePools: [{name: %s, price: {%s}}]"
	)
	for name, c := range map[string]struct{ labels, config, want string }{
		"on demand":                 {karpenter + "on-demand", both, "0.2"},
		"its type's spot price":     {karpenter + "spot", both, "0.08"},
		"no spot price":             {karpenter + "spot", onDemand, ""},
		"on EKS":                    {eks, onDemand, ""},
		"on GKE":                    {`cloud.google.com/gke-spot: "true"`, onDemand, ""},
		"on AKS":                    {"kubernetes.azure.com/scalesetpriority: spot", onDemand, ""},
		"the default spot price":    {eks, "prices: {default: {spotPerHour: 0.05}}", "0.05"},
		"a pool that may be mixed":  {karpenter + "spot", both + fmt.Sprintf(pool, "main", "perHour: 0.3"), "0.08"},
		"that pool's spot price":    {karpenter + "spot", both + fmt.Sprintf(pool, "main", "perHour: 0.3, spotPerHour: 0.1"), "0.1"},
		"a spot node group's price": {eks, both + fmt.Sprintf(pool, "main", "perHour: 0.07"), "0.07"},
		"a pool that is named spot": {"karpenter.sh/nodepool: spot, karpenter.sh/capacity-type: spot", fmt.Sprintf(pool, "spot", "perHour: 0.07"), "0.07"},
	} {
		config := tempFile(t, "config.yaml", "version: 1\n"+c.config)
		got := runProgram(t, "---\n"+labelledNode(c.labels), "explain a -o json --from-file - --config.file "+config)
		var answer struct{ Cost struct{ PerHour json.Number } }
		if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil {
			t.Fatalf("%s: %+v", name, got)
		}
		isWarned := strings.Contains(got.stderr, "no price for 1 spot node: add spotPerHour")
		if string(answer.Cost.PerHour) != c.want || isWarned != (c.want == "") {
			t.Errorf("%s: got %q, want %q; %s", name, answer.Cost.PerHour, c.want, got.stderr)
		}
	}
}

func TestAPricedNameThatMatchesNoNodeIsPointedOut(t *testing.T) {
	for config, want := range map[string]string{
		"prices: {instanceTypes: {c5.large: {perHour: 1}, m6i-xlarge: {perHour: 1}}, default: {perHour: 2}}": "" +
			"the priced instance type m6i-xlarge matches no node, like 1 more; the nearest that has no price of its own is m6i.xlarge",
		"nodePools: [{name: mian, price: {perHour: 1}}]": "the priced pool mian matches no node; the nearest that has no price of its own is main",
		// A vendor's list names more types than the cluster has.
		"prices: {instanceTypes: {c5.large: {perHour: 1}, m6i.xlarge: {perHour: 1}}}": "",
	} {
		args := "report --from-file - --config.file " + tempFile(t, "config.yaml", "version: 1\n"+config)
		got := runProgram(t, "---\n"+labelledNode("karpenter.sh/nodepool: main"), args)
		if got.code != 0 || !strings.Contains(got.stderr, want) || strings.Contains(got.stderr, "priced") != (want != "") {
			t.Errorf("%s: got %+v", config, got)
		}
	}
}

func TestAPriceListsColumnIsChosenByAFlag(t *testing.T) {
	const machines = "simulate machines --demo --pool notebooks --machines - "
	const list = "Name,SKU,vCPUs,Memory,Price\nLarge,m1.large,8,32 GiB,0.01\nBroken,m1.broken,many,1 GiB,1\n"
	if got := runProgram(t, list, machines); got.code != exitBadInput || !strings.Contains(got.stderr, "--column type=HEADING") {
		t.Errorf("got %+v", got)
	}
	got := runProgram(t, list, machines+"--column type=SKU")
	if !strings.Contains(got.stdout, "m1.large") || !strings.Contains(got.stderr, "left out: 1, the first on line 3") {
		t.Errorf("got %+v", got)
	}
}
