//go:build e2e

package drain_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// platform rolls one pool as a provider's manual describes it, with real evictions. It shares no code with the product.
type platform struct {
	*cluster
	t   *testing.T
	one *seeded
	// surge and unavailable are those that the product was given.
	strategy           string
	surge, unavailable int
	// live has the pool's nodes now, and made counts all that it has had.
	live       []*corev1.Node
	made, most int
	// pause returns once the cluster has been read again.
	pause func()
	now   census
}

// roll is false if a pod was left waiting for a node, or a budget held.
func (p *platform) roll() bool {
	old := slices.Clone(p.one.nodes)
	p.live, p.made, p.most = slices.Clone(old), len(old), len(old)
	p.one.random.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
	switch p.strategy {
	case "eks":
		spare := p.addSurge(old)
		p.cordon(old, true)
		for batch := range slices.Chunk(old, p.unavailable) {
			if !p.drain(batch) {
				return false
			}
			p.remove(batch)
			p.add(batch)
		}
		return p.drain(spare)
	case "gke":
		for _, inZone := range byZone(old) {
			for batch := range slices.Chunk(inZone, p.surge+p.unavailable) {
				surged := min(p.surge, len(batch))
				if p.add(batch[:surged]); !p.drain(batch) {
					return false
				}
				p.remove(batch)
				p.add(batch[surged:])
			}
		}
		return true
	}
	spare := p.addSurge(old)
	for batch := range slices.Chunk(old, p.surge+p.unavailable) {
		if !p.drain(batch) {
			return false
		}
		p.cordon(batch, false)
	}
	return p.drain(spare)
}

// byZone has the zones in the order in which they first appear.
func byZone(nodes []*corev1.Node) (zones [][]*corev1.Node) {
	at := map[string]int{}
	for _, node := range nodes {
		if _, isKnown := at[node.Labels[zone]]; !isKnown {
			at[node.Labels[zone]], zones = len(zones), append(zones, nil)
		}
		zones[at[node.Labels[zone]]] = append(zones[at[node.Labels[zone]]], node)
	}
	return zones
}

// addSurge goes round the zones, from one that the shuffle has chosen.
func (p *platform) addSurge(old []*corev1.Node) []*corev1.Node {
	var like []*corev1.Node
	for zones := byZone(old); len(like) < p.surge; {
		like = append(like, zones[len(like)%len(zones)][0])
	}
	return p.add(like)
}

// add returns once the new nodes run their DaemonSet's pods, which shows that the scheduler knows them.
func (p *platform) add(like []*corev1.Node) (added []*corev1.Node) {
	for _, node := range like {
		node = node.DeepCopy()
		node.Name, p.made = fmt.Sprint(p.one.name, "-", p.made), p.made+1
		node.Labels[host], added = node.Name, append(added, node)
	}
	p.CreateNodes(p.t, added...)
	p.live = append(p.live, added...)
	p.most = max(p.most, len(p.live))
	for len(added) > 0 && len(p.podsOn(added, true)) < len(added) {
		p.pause()
	}
	return added
}

func (p *platform) remove(nodes []*corev1.Node) {
	for _, node := range nodes {
		testenv.Must(p.t, p.Client.CoreV1().Nodes().Delete(p.t.Context(), node.Name, metav1.DeleteOptions{}))
	}
	for _, agent := range p.podsOn(nodes, true) {
		p.DeletePod(p.t, agent.Namespace, agent.Name)
	}
	p.live = slices.DeleteFunc(p.live, func(node *corev1.Node) bool { return slices.Contains(nodes, node) })
}

func (p *platform) cordon(nodes []*corev1.Node, isCordoned bool) {
	patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, isCordoned)
	for _, node := range nodes {
		_, err := p.Client.CoreV1().Nodes().Patch(p.t.Context(), node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		testenv.Must(p.t, err)
	}
}

// podsOn has either the DaemonSet's pods or the others.
func (p *platform) podsOn(nodes []*corev1.Node, agents bool) (pods []corev1.Pod) {
	for _, pod := range p.seen.pods {
		isOn := func(node *corev1.Node) bool { return node.Name == pod.Spec.NodeName }
		if (pod.Labels["app"] == "agent") == agents && slices.ContainsFunc(nodes, isOn) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// drain evicts until the nodes are empty and every replica runs. It gives up once the pods are at rest without that.
func (p *platform) drain(nodes []*corev1.Node) bool {
	p.cordon(nodes, true)
	for last, changed := "", time.Now(); ; {
		p.pause()
		left, isRefused := p.podsOn(nodes, false), false
		if len(left) == 0 && p.one.missing(p.now) == 0 {
			return true
		}
		for _, pod := range left {
			err := p.Client.PolicyV1().Evictions(pod.Namespace).Evict(p.t.Context(), &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
				DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
			})
			isRefused = isRefused || apierrors.IsTooManyRequests(err)
		}
		if state := fmt.Sprint(len(left), p.now); state != last {
			last, changed = state, time.Now()
		}
		isAtRest := p.now.inFlight == 0 && p.one.missing(p.now) == p.now.stuck && time.Since(changed) > quiet
		if isAtRest && (isRefused || p.now.stuck > 0) {
			return false
		}
	}
}
