package diagnosis

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Peculiarities is what makes a node's figures mean something other than usual. It is zero for an ordinary node.
type Peculiarities struct {
	// Virtual marks a node whose size is made up, and Fargate one that takes no other pod.
	Virtual, Fargate bool
	// Provisioned has cpu and memory, if Fargate has recorded the size that it gave the node's pod.
	Provisioned []Provisioned
	// Claimed lists what the pods get from ResourceClaims (DRA), and not from allocatable.
	Claimed []Claimed
}

// Provisioned is how much of a resource Fargate bills for, and the share of that which the pod requests.
type Provisioned struct {
	Resource       amount.Resource
	Amount         int64
	RequestedRatio amount.Ratio
}

// Claimed is how much of a resource ResourceClaims supply.
type Claimed struct {
	Resource amount.Resource
	Amount   int64
}

func peculiaritiesOf(node *ledger.NodeBooks, pods []ledger.PodBooks) Peculiarities {
	found := Peculiarities{Virtual: node.Virtual, Fargate: node.Fargate}
	for i := range node.Accounts {
		if account := &node.Accounts[i]; account.Claimed > 0 {
			found.Claimed = append(found.Claimed, Claimed{Resource: account.Resource, Amount: account.Claimed})
		}
	}
	for _, pod := range pods {
		if node.Fargate && pod.Details != nil && pod.Details.Provisioned != nil {
			size := pod.Details.Provisioned
			found.Provisioned = []Provisioned{
				provisionedOf(pod, amount.CPU, size.CPU),
				provisionedOf(pod, amount.Memory, size.Memory),
			}
		}
	}
	return found
}

func provisionedOf(pod ledger.PodBooks, resource amount.Resource, size int64) Provisioned {
	requested := amount.Some(pod.Requirements.Of(resource).Requested)
	return Provisioned{Resource: resource, Amount: size, RequestedRatio: requested.Over(size)}
}
