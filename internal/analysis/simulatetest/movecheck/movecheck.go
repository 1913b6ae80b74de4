// Package movecheck checks, for tests, that kube-scheduler would accept a set of moves. It works on whole API
// objects, in the slowest and plainest way, and imports nothing of the product or of the scheduler's helpers, so that
// it cannot share a fault with the placement engine.
package movecheck

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Move puts a pod's replacement on another node.
type Move struct{ Namespace, Pod, From, To string }

// Plan is what an answer claims.
type Plan struct {
	// Cordoned nodes are drained: their pods are gone before the first move.
	Cordoned []string
	// Lost nodes are unreachable: their pods linger as Terminating.
	Lost []string
	// Replaced nodes are deleted before the first move, with the pods that come with them.
	Replaced []string
	// Moves are made in order.
	Moves []Move
	// AfterDeletion is the moves that follow once the lost nodes are deleted, with their pods.
	AfterDeletion []Move
	// Left names, as namespace/name, the pods of those nodes that are admitted to have no move.
	Left []string
	// MaxRequested, if set, is the percentage of cpu and of memory beyond which no move may fill a node.
	MaxRequested int64
}

// cluster is the objects as the moves so far have left them.
type cluster struct {
	nodes      []*corev1.Node
	pods       []*corev1.Pod
	claims     map[string]*corev1.PersistentVolumeClaim
	volumes    map[string]*corev1.PersistentVolume
	csiNodes   map[string]*storagev1.CSINode
	namespaces map[string]map[string]string
	// attachless has the CSI drivers that say that they need no attachment.
	attachless map[string]bool
}

// Check returns the first fault of a plan, or nil. It does not change the objects.
func Check[T metav1.Object](objects []T, plan Plan) error {
	c := newCluster(objects)
	leaving, err := c.vacate(plan)
	if err != nil {
		return err
	}
	c.deleteNodes(plan.Replaced)
	for i, move := range slices.Concat(plan.Moves, plan.AfterDeletion) {
		if i == len(plan.Moves) {
			c.deleteNodes(plan.Lost)
		}
		id := move.Namespace + "/" + move.Pod
		pod := leaving[id]
		if pod == nil {
			return fmt.Errorf("%s moves twice, or is no pod that can move", id)
		}
		delete(leaving, id)
		if err := c.move(pod, move, plan.MaxRequested); err != nil {
			return fmt.Errorf("%s to %s: %w", id, move.To, err)
		}
	}
	for id, pod := range leaving {
		if metav1.GetControllerOf(pod) != nil && !slices.Contains(plan.Left, id) {
			return fmt.Errorf("%s is on %s, and has no move", id, pod.Spec.NodeName)
		}
	}
	return nil
}

func newCluster[T metav1.Object](objects []T) *cluster {
	c := &cluster{
		claims: map[string]*corev1.PersistentVolumeClaim{}, volumes: map[string]*corev1.PersistentVolume{},
		csiNodes: map[string]*storagev1.CSINode{}, namespaces: map[string]map[string]string{},
		attachless: map[string]bool{},
	}
	for _, object := range objects {
		switch o := metav1.Object(object).(type) {
		case *corev1.Node:
			c.nodes = append(c.nodes, o.DeepCopy())
		case *corev1.Pod:
			if o.Spec.NodeName != "" && o.Status.Phase != corev1.PodSucceeded && o.Status.Phase != corev1.PodFailed {
				c.pods = append(c.pods, o)
			}
		case *corev1.PersistentVolumeClaim:
			c.claims[o.Namespace+"/"+o.Name] = o
		case *corev1.PersistentVolume:
			c.volumes[o.Name] = o
		case *storagev1.CSINode:
			c.csiNodes[o.Name] = o
		case *storagev1.CSIDriver:
			c.attachless[o.Name] = o.Spec.AttachRequired != nil && !*o.Spec.AttachRequired
		case *corev1.Namespace:
			c.namespaces[o.Name] = o.Labels
		}
	}
	return c
}

func (c *cluster) node(name string) *corev1.Node {
	for _, node := range c.nodes {
		if node.Name == name {
			return node
		}
	}
	return nil
}

// vacate taints the plan's nodes, and returns the pods that leave them or that a move names.
func (c *cluster) vacate(plan Plan) (map[string]*corev1.Pod, error) {
	vacated := slices.Concat(plan.Cordoned, plan.Lost, plan.Replaced)
	for _, name := range vacated {
		node := c.node(name)
		if node == nil {
			return nil, fmt.Errorf("there is no node %s", name)
		}
		taint := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
		if slices.Contains(plan.Lost, name) {
			taint.Key = corev1.TaintNodeUnreachable
		}
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
	moved := map[string]bool{}
	for _, move := range plan.Moves {
		moved[move.Namespace+"/"+move.Pod] = true
		if slices.Contains(vacated, move.To) {
			return nil, fmt.Errorf("%s/%s moves to %s, which goes", move.Namespace, move.Pod, move.To)
		}
	}
	leaving := map[string]*corev1.Pod{}
	var staying []*corev1.Pod
	for _, pod := range c.pods {
		id, isLost := pod.Namespace+"/"+pod.Name, slices.Contains(plan.Lost, pod.Spec.NodeName)
		if comesWithNode(pod) || !moved[id] && !slices.Contains(vacated, pod.Spec.NodeName) {
			staying = append(staying, pod)
			continue
		}
		if pod.DeletionTimestamp == nil {
			leaving[id] = pod
		}
		if isLost {
			lingering := pod.DeepCopy()
			lingering.DeletionTimestamp = &metav1.Time{}
			staying = append(staying, lingering)
		}
	}
	c.pods = staying
	return leaving, nil
}

func (c *cluster) deleteNodes(names []string) {
	c.nodes = slices.DeleteFunc(c.nodes, func(n *corev1.Node) bool { return slices.Contains(names, n.Name) })
	c.pods = slices.DeleteFunc(c.pods, func(p *corev1.Pod) bool { return slices.Contains(names, p.Spec.NodeName) })
}

func comesWithNode(pod *corev1.Pod) bool {
	_, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	return isMirror || owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
}

func (c *cluster) move(pod *corev1.Pod, move Move, maxRequested int64) error {
	if pod.Spec.NodeName != move.From {
		return fmt.Errorf("it is on %s, not %s", pod.Spec.NodeName, move.From)
	}
	node := c.node(move.To)
	if node == nil {
		return fmt.Errorf("there is no node %s", move.To)
	}
	for _, check := range []func(*corev1.Pod, *corev1.Node) error{
		checkTaints, checkNodeAffinity, c.checkPorts, c.checkResources, c.checkVolumes, c.checkAttachLimits,
		c.checkSpread, c.checkAffinity, c.checkAntiAffinity,
	} {
		if err := check(pod, node); err != nil {
			return err
		}
	}
	replacement := pod.DeepCopy()
	replacement.Spec.NodeName = node.Name
	c.pods = append(c.pods, replacement)
	return c.checkFill(node, maxRequested)
}

func (c *cluster) podsOn(node *corev1.Node) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, pod := range c.pods {
		if pod.Spec.NodeName == node.Name {
			pods = append(pods, pod)
		}
	}
	return pods
}
