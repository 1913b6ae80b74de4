package ledger

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// VirtualPool stands in for the pool of every virtual node. It has no PoolBooks.
const VirtualPool = "virtual-kubelet"

// isVirtual knows the marks of virtual-kubelet itself (AKS, Alibaba and others), and of Liqo, OKE and Tencent.
func isVirtual(node *corev1.Node) bool {
	_, hasRole := node.Labels["node-role.kubernetes.io/virtual-node"]
	_, hasKubeletRole := node.Labels["node-role.kubernetes.io/virtual-kubelet"]
	return hasRole || hasKubeletRole ||
		node.Labels["type"] == "virtual-kubelet" ||
		node.Labels["liqo.io/type"] == "virtual-node" ||
		node.Labels[corev1.LabelInstanceTypeStable] == "eklet" ||
		slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return strings.HasPrefix(taint.Key, "virtual-kubelet.io/") || taint.Key == "eks.tke.cloud.tencent.com/eklet"
		})
}

func isFargate(node *corev1.Node) bool {
	const key, value = "eks.amazonaws.com/compute-type", "fargate"
	return node.Labels[key] == value || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == key && taint.Value == value
	})
}
