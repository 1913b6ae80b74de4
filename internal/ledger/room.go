package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// With less than this free a node has run out: hardly any pod asks for so little.
const (
	leastUsefulCPU    = 100
	leastUsefulMemory = 128 << 20
)

// Room is how much of a pool's free amount of one resource a new pod could use.
type Room struct {
	Resource amount.Resource
	// Largest is the most that one pod could get on one node.
	Largest int64
	// Stranded is what is free on nodes that have run out of cpu, memory or pod slots, this resource aside.
	Stranded int64
}

func (p *PoolBooks) fillRooms() {
	for i := range p.Accounts {
		if account := &p.Accounts[i]; account.Free.Known && account.Resource != amount.Pods {
			p.Rooms = append(p.Rooms, Room{Resource: account.Resource})
		}
	}
	for _, node := range p.Nodes {
		p.addRoomsOf(node)
	}
}

func (p *PoolBooks) addRoomsOf(node *NodeBooks) {
	noSlot := node.free(amount.Pods) == 0
	noCPU, noMemory := node.free(amount.CPU) < leastUsefulCPU, node.free(amount.Memory) < leastUsefulMemory
	hasSlot := node.free(amount.Pods) > int64(len(node.Nominated))
	held := map[amount.Resource]int64{}
	for _, nominee := range node.Nominated {
		for _, requirement := range nominee.Requirements {
			held[requirement.Resource] = amount.Add(held[requirement.Resource], requirement.Requested)
		}
	}
	for i := range node.Accounts {
		resource, free := node.Accounts[i].Resource, node.Accounts[i].Free.Value
		at := resource.Index(len(p.Rooms), func(i int) amount.Resource { return p.Rooms[i].Resource })
		if at < 0 {
			continue
		}
		room := &p.Rooms[at]
		if noSlot || noCPU && resource != amount.CPU || noMemory && resource != amount.Memory {
			room.Stranded = amount.Add(room.Stranded, free)
		}
		if hasSlot {
			room.Largest = max(room.Largest, free-held[resource])
		}
	}
}

func (n *NodeBooks) free(resource amount.Resource) int64 {
	if account := n.Accounts.Of(resource); account != nil {
		return account.Free.Value
	}
	return 0
}
