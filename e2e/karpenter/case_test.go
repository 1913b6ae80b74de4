//go:build e2e && linux

package karpenter_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// seeded is some NodePools that only its own pods tolerate, what runs on them, and a question.
type seeded struct {
	name string
	dice *rand.Rand
	// pools has the NodePool main, and perhaps spare, which starts with no node.
	pools   []nodePool
	running workload
	// asked is empty for a question about draining a node.
	asked []workload
}

type nodePool struct {
	name, requirements, more, labels string
	// limits is set once the running pods have their nodes.
	limits string
}

type workload struct {
	name, cpu, memory string
	replicas          int
	// selector and rules are YAML, for the pod's nodeSelector and for the rest of its spec.
	selector, rules string
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func in(key string, values ...string) string {
	return fmt.Sprintf(`, {key: %s, operator: In, values: ["%s"]}`, key, strings.Join(values, `", "`))
}

const (
	typeKey, zoneKey, coresKey = "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone", "karpenter.kwok.sh/instance-cpu"
	capacityKey                = "karpenter.sh/capacity-type"
)

func (s *seeded) newPool(name string) nodePool {
	return nodePool{name: s.name + "-" + name, requirements: pick(s.dice,
		in(typeKey, "c-4x-amd64-linux"), in(typeKey, "s-8x-amd64-linux"), in(typeKey, "c-4x-amd64-linux", "s-8x-amd64-linux"),
		in(coresKey, "4", "8"), in("karpenter.kwok.sh/instance-family", "c", "s")+`, {key: `+coresKey+`, operator: Lt, values: ["17"]}`, "",
	) + pick(s.dice, in(zoneKey, "test-zone-a", "test-zone-b", "test-zone-c"), in(zoneKey, "test-zone-a", "test-zone-b"), "") +
		pick(s.dice, in(capacityKey, "on-demand"), in(capacityKey, "on-demand", "spot"))}
}

func (s *seeded) newWorkload(name string) workload {
	w := workload{
		name: name, replicas: pick(s.dice, 1, 2, 3, 4, 6, 9),
		cpu:    pick(s.dice, "700m", "1200m", "1700m", "2500m", "3", "3", "3500m", "6"),
		memory: pick(s.dice, "512Mi", "1Gi", "2Gi", "5Gi"),
	}
	own := "labelSelector: {matchLabels: {app: " + name + "}}"
	switch s.dice.IntN(14) {
	case 0:
		w.selector = zoneKey + ": " + pick(s.dice, "test-zone-b", "test-zone-c")
	case 1:
		w.selector = capacityKey + ": " + pick(s.dice, "spot", "on-demand", "ondemand")
	case 2, 3:
		w.selector = pick(s.dice, "team: data", "team: data", "taem: data")
	case 4:
		w.selector = typeKey + ": s-8x-amd64-linux"
	case 5, 6:
		w.rules = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, " + own + "}]}}"
	case 7, 8:
		w.rules = "topologySpreadConstraints: [{topologyKey: " + zoneKey + ", maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " + own + "}]"
	}
	return w
}

func newSeeded(seed int) *seeded {
	s := &seeded{name: fmt.Sprint("case-", seed), dice: rand.New(rand.NewPCG(uint64(seed), 26))}
	s.pools = []nodePool{s.newPool("main")}
	s.running = workload{
		name: "running", cpu: pick(s.dice, "1500m", "3", "3400m"), memory: "1Gi", replicas: 2 + s.dice.IntN(3),
		selector: "karpenter.sh/nodepool: " + s.pools[0].name,
	}
	if s.dice.IntN(3) == 0 {
		spare := s.newPool("spare")
		spare.labels, spare.more = ", team: data", pick(s.dice, "", "", ", {key: special, effect: NoSchedule}")
		s.pools = append(s.pools, spare)
	}
	for i := range pick(s.dice, 0, 1, 1, 1, 1, 2) {
		s.asked = append(s.asked, s.newWorkload(fmt.Sprint("asked-", i)))
	}
	return s
}

// limit gives a pool that has so many nodes, cores and GiB a limit: none, one that is spent, or some room.
func (s *seeded) limit(pool *nodePool, nodes, cores, gibibytes int64) {
	switch s.dice.IntN(8) {
	case 0:
	case 1:
		pool.limits = fmt.Sprintf("memory: %dGi", gibibytes+pick[int64](s.dice, 0, 16, 64, 256))
	case 2:
		pool.limits = fmt.Sprintf("nodes: %d", nodes+pick[int64](s.dice, 0, 1, 3, 12))
	default:
		pool.limits = fmt.Sprintf("cpu: %d", cores+pick[int64](s.dice, 0, 2, 4, 8, 12, 16, 24, 48, 100))
	}
}

func (s *seeded) poolManifests() (text string) {
	for i, pool := range s.pools {
		text += fmt.Sprintf(`---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %s}
spec:
  weight: %d
  limits: {%s}
  disruption: {consolidateAfter: Never}
  template:
    metadata: {labels: {case: %s%s}}
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      taints: [{key: case, value: %[4]s, effect: NoSchedule}%[6]s]
      requirements: [{key: kubernetes.io/os, operator: In, values: [linux]}%s]
`, pool.name, 50-i, pool.limits, s.name, pool.labels, pool.more, in("kubernetes.io/arch", "amd64")+pool.requirements)
	}
	return text
}

func (s *seeded) deployments(workloads ...workload) (text string) {
	for _, w := range workloads {
		text += fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, namespace: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      nodeSelector: {case: %[2]s, %[4]s}
      tolerations: [{key: case, value: %[2]s}]
      containers: [{name: main, image: none, resources: {requests: {cpu: %[5]q, memory: %[6]s}}}]
      %[7]s
`, w.name, s.name, w.replicas, w.selector, w.cpu, w.memory, w.rules)
	}
	return text
}

// wanted counts the pods that should have a node in the end.
func (s *seeded) wanted() int {
	count := s.running.replicas
	for _, w := range s.asked {
		count += w.replicas
	}
	return count
}
