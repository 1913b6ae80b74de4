package scheduler

// Filter is one of the scheduler's filters, prepared for the replicas of one pod in one snapshot. Each has a file.
// Its constructor is listed in addFilters, and returns nil if the filter has nothing to say of the pod.
type Filter interface {
	// room is how many more replicas a node takes by this filter if no other node takes any, and what stops
	// the next. It need not count beyond most, which is at least 1.
	room(node int, most int64) (int64, Status)
	// explain says why a node's room is 0.
	explain(node int) []Failure
	// reserve records one more replica on a node that has room. It returns what undoes that in the filter, or nil.
	reserve(node int) (undo func())
	// couple says how other new pods can change a node's room, beyond taking its resources.
	couple(*coupling)
}

// addFilters lists the filters in the order in which they are blamed. It can leave out those by which other pods give
// room, for a bound that holds whatever else is placed.
func (c *Cycle) addFilters(withHelp bool) {
	c.byNode, c.byResources = newNodeFilter(c), newResourceFilter(c)
	c.filters = append(make([]Filter, 0, 4), &c.byNode)
	c.add(newFeatureFilter(c), newPortFilter(c), newAntiAffinityFilter(c))
	c.filters = append(c.filters, &c.byResources)
	c.add(newCeilingFilter(c))
	if withHelp {
		c.add(newAffinityFilter(c))
	}
	volumes := newVolumeFilter(c)
	c.add(volumes, newAttachmentFilter(volumes), newDeviceFilter(c))
	if withHelp {
		c.add(newSpreadFilters(c)...)
	}
	c.add(newRedundancyFilter(c))
}

// stateless is for a filter whose whole state is in the snapshot, and whose nodes do not depend on one another.
type stateless struct{}

func (stateless) reserve(int) func() { return nil }
func (stateless) couple(*coupling)   {}

// coupling is all the ways in which a pod's room depends on other new pods, its own replicas among them.
type coupling struct {
	limits []domainLimit
	spread []*spreadFilter
	// sameDomain lists the topologies in which every replica must follow the first.
	sameDomain []*topology
	// oneNode says that every replica must follow the first to its node, which the scheduler does not see to.
	oneNode bool
	// irregular marks a dependence among the replicas of any other form. Only a search then finds the least that fit.
	irregular bool
	// unknowable marks an irregular one that not even a search can follow.
	unknowable bool

	// The rest is about the pods that a proof has announced. others is given, and the filters set the remainder.
	others announced
	rivals []rivals
	// isContested marks a dependence on those pods that rivals cannot describe.
	isContested bool
	// sharesDisk marks a disk that another pod, new or not, may attach to its own node.
	sharesDisk bool
}

// domainLimit caps the replicas in each domain of a topology. A node in no domain is not capped.
type domainLimit struct {
	*topology
	left func(domain int32) int64
}

// rivals is so many other new pods, each of which may close one domain to the pod. With no topology that is one node.
type rivals struct {
	*topology
	pods int64
}
