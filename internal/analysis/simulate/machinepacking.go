package simulate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// repacking is one packing on one type. It adds a node whenever a pod fits on none.
type repacking struct {
	*repacker
	size  *machineSize
	score packScore
	// packed has the new nodes from the index first on, and room has an entry for each of those.
	packed *placement.World
	first  int
	room   []packNode
	isUsed map[int]bool
	// inZone counts the new nodes.
	inZone map[string]int
	// limitedBy is what called for the last node, and refusal why an empty one did not take the last pod that failed.
	limitedBy, refusal placement.Reason
}

func (r *repacker) newPacking(size *machineSize, score packScore, nodes int) *repacking {
	p := &repacking{
		repacker: r, size: size, score: score, packed: r.world.Fork(), first: len(r.world.Nodes),
		isUsed: map[int]bool{}, inZone: map[string]int{}, limitedBy: placement.TopologySpread,
	}
	if r.spreadsOverZones {
		nodes = max(nodes, len(r.templates))
	}
	for i := range nodes {
		p.addNode(r.templates[i%len(r.templates)])
	}
	return p
}

func (p *repacking) used() int { return len(p.isUsed) }

// addNode adds a node of the type that is otherwise like one of today's.
func (p *repacking) addNode(template int) int {
	name, like := fmt.Sprint("(new node ", len(p.room), ")"), p.packed.Nodes[template].NodeBooks
	labels := p.packed.Nodes[template].Like(name, like.Zone).Labels.Map()
	labels[corev1.LabelHostname] = name
	for key, value := range map[string]string{
		corev1.LabelInstanceTypeStable: p.size.Name, corev1.LabelInstanceType: p.size.Name,
		corev1.LabelArchStable: p.size.Arch, "beta.kubernetes.io/arch": p.size.Arch,
	} {
		if value != "" {
			labels[key] = value
		}
	}
	node := p.packed.AddCopy(template, name, labels)
	books := p.packed.Nodes[node].NodeBooks
	books.Accounts = nil
	for resource, allocatable := range p.size.allocatable {
		books.Accounts = append(books.Accounts, ledger.Account{
			Demand: ledger.Demand{Resource: resource, Requested: amount.Some(overheadOf(like, resource))},
			Size:   ledger.Size{Capacity: allocatable, Allocatable: allocatable},
		})
	}
	slices.SortFunc(books.Accounts, func(a, b ledger.Account) int { return a.Resource.Compare(b.Resource) })
	p.room = append(p.room, newPackNode(books, 100))
	p.inZone[like.Zone]++
	return node
}

// placeAll hands each batch that finds no place to failed, which says whether to go on. It reorders the batches.
// Pods with affinity are tried first, and again as their partners arrive, while there is room beside those.
func (p *repacking) placeAll(batches []Batch, failed func(Batch) (goOn bool)) bool {
	slices.SortStableFunc(batches, func(a, b Batch) int { return comparePacking(a.Pods[0], b.Pods[0], &p.room[0]) })
	var leaders, followers []Batch
	for _, batch := range batches {
		if hasAffinity(batch.Replacement.Facts) {
			followers = append(followers, batch)
		} else {
			leaders = append(leaders, batch)
		}
	}
	follow := func(leader *kube.PodFacts, mayAddNode bool) {
		for i := range followers {
			if leader == nil || leader.Namespace == followers[i].Pods[0].Namespace {
				followers[i].Pods = p.place(followers[i], mayAddNode)
			}
		}
		followers = slices.DeleteFunc(followers, func(batch Batch) bool { return len(batch.Pods) == 0 })
	}
	follow(nil, false)
	for _, batch := range leaders {
		leader := batch.Pods[0]
		batch.Pods = p.place(batch, true)
		if len(batch.Pods) > 0 && !failed(batch) {
			return false
		}
		follow(leader, false)
	}
	follow(nil, true)
	for _, batch := range followers {
		batch.Pods = p.place(batch, true)
		if len(batch.Pods) > 0 && !failed(batch) {
			return false
		}
	}
	return true
}

func (p *repacking) newProbe(pod *placement.Pod) *placement.Probe {
	p.steps += 10_000 + 4*int64(len(p.packed.Nodes))
	return p.packed.NewProbe(pod)
}

// place returns the pods that are left.
func (p *repacking) place(batch Batch, mayAddNode bool) []*kube.PodFacts {
	probe := p.newProbe(batch.Replacement)
	for i, pod := range batch.Pods {
		p.steps += int64(len(p.room)) + 100
		to := pickNode(p.room, packedOf(pod), p.score, func(node int) bool { return probe.Allows(p.first + node) })
		if to == noNode && mayAddNode {
			to, probe = p.grow(pod, batch.Replacement, probe)
		}
		if to == noNode {
			return batch.Pods[i:]
		}
		probe.Place(p.first + to)
		p.room[to].take(packedOf(pod), 1)
		p.isUsed[to] = true
	}
	p.leaveOut(probe.Unmodelled()...)
	return nil
}

// grow adds a node that takes a pod: in the smallest zone that will do, or else one like the pod's own node.
func (p *repacking) grow(
	pod *kube.PodFacts, replacement *placement.Pod, probe *placement.Probe,
) (to int, after *placement.Probe) {
	reason := p.commonestLimit(probe)
	p.steps += 50 * int64(len(p.room))
	own, _ := p.packed.NodeIndex(pod.Node)
	templates := slices.SortedStableFunc(slices.Values(p.templates), func(a, b int) int {
		return cmp.Compare(p.inZone[p.packed.Nodes[a].Zone], p.inZone[p.packed.Nodes[b].Zone])
	})
	for _, template := range append(templates, own) {
		node := p.addNode(template)
		to, after = node-p.first, p.newProbe(replacement)
		if after.Allows(node) {
			p.limitedBy = reason
			return to, after
		}
		p.refusal, p.room[to].isOpen = after.Limits(node)[0].Reason, false
		p.inZone[p.packed.Nodes[node].Zone]--
		p.packed.RemoveNode(node)
	}
	return noNode, nil
}

// commonestLimit is what keeps a pod off most of the new nodes. Being of the wrong sort counts only if all are.
func (p *repacking) commonestLimit(probe *placement.Probe) (commonest placement.Reason) {
	weights := map[placement.Reason]int{}
	for i := range p.room {
		for _, limit := range probe.Limits(p.first + i) {
			weights[limit.Reason] += len(p.room)
			if limit.OfNode || limit.Absent {
				weights[limit.Reason] = 1
			}
			if weights[limit.Reason] > weights[commonest] {
				commonest = limit.Reason
			}
		}
	}
	return commonest
}
