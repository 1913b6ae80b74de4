package reservation

// kubeadm keeps the kubelet's defaults. It sets no label of its own on a node, so it is never detected.
var kubeadm = provider{
	name:   "kubeadm",
	source: "https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/",
	rules:  []rule{{name: "kubelet defaults", eviction: defaultEviction, reserve: reserveNothing}},
}

func reserveNothing(machine) (kube, system Amounts) { return kube, system }
