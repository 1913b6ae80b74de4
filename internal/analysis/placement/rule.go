package placement

// rule is one of the scheduler's filters, prepared for the replicas of one pod in one world.
// A constructor returns nil if its rule has nothing to say of the pod.
type rule interface {
	// room is how many more replicas a node takes by this rule if no other node takes any, and what stops
	// the next. It need not count beyond most, which is at least 1. Placing replicas never raises it.
	room(node int, most int64) (int64, Reason)
	// explain words why a node's room is 0.
	explain(node int) string
	// reserve records one more replica on a node that has room. It returns what undoes that, or nil.
	reserve(node int) (undo func())
	// couple says how a replica on one node changes the room on others.
	couple(*coupling)
}

// coupling is all the ways in which the replicas of a pod depend on one another across nodes.
type coupling struct {
	limits []domainLimit
	// sameDomain lists the topologies in which every replica must follow the first.
	sameDomain []*topology
	// irregular marks a dependence of any other form. Only a search can then find the least that fit.
	irregular bool
	// unknowable marks an irregular one that not even a search can follow.
	unknowable bool
}

// domainLimit caps the replicas in each domain of a topology. A node in no domain is not capped.
type domainLimit struct {
	*topology
	left func(domain int32) int64
}
