package ledger

// IsKarpenter reports whether Karpenter made the node, and so picked its size to suit the pods that waited.
func (n *Node) IsKarpenter() bool { return n.Labels.First(karpenterLabels...) != "" }
