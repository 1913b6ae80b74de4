package main

// nodes is the series of some nodes, such as those that a board's variables choose.
type nodes func(suffix string, matchers ...string) selector

func chosenNodes(suffix string, matchers ...string) selector {
	return nodeSeries(suffix, append([]string{inNodes}, matchers...)...)
}

// listedNodes is those of listedVariable. Reading every column for 5,000 nodes, to show 50, takes seconds.
func listedNodes(suffix string, matchers ...string) selector {
	return series("capacity_node_"+suffix, append([]string{inListedNodes}, matchers...)...)
}

// thisNode ignores the pool, so that a node's history survives a move to another.
func thisNode(suffix string, matchers ...string) selector {
	return series("capacity_node_"+suffix, append([]string{theNode}, matchers...)...)
}
