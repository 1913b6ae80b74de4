package scheduler

import "slices"

// What follows from a node alone is worked out once for the view. A snapshot then corrects it for the few nodes that it
// has changed, so that a simulation of each node in turn does not filter every node again.

// nodeTest reads only a node's own name, labels, taints and kind. What its result means is its caller's affair.
type nodeTest func(*Node) uint8

// testResults has a test's result for each node, as it was after so many of the snapshot's alterations.
type testResults struct {
	byNode      []uint8
	alterations int
}

// testNodes has the result of a test for each node, which holds until a node is altered. The key names the test.
func (s *Snapshot) testNodes(key string, test nodeTest) []uint8 {
	if len(s.altered) == 0 {
		return s.testViewNodes(key, test)
	}
	known, isCached := s.tested[key]
	if isCached && known.alterations == len(s.altered) {
		return known.byNode
	}
	ofView := s.testViewNodes(key, test)
	if !isCached {
		known.byNode = slices.Clone(ofView)
	}
	known.byNode = resized(known.byNode, len(s.Nodes))
	for _, i := range s.altered[known.alterations:] {
		switch {
		case i >= len(s.Nodes):
		case i < len(ofView) && !s.Nodes[i].IsClosed && !s.Nodes[i].Removed:
			known.byNode[i] = ofView[i]
		default:
			known.byNode[i] = test(&s.Nodes[i])
		}
	}
	s.tested[key] = testResults{known.byNode, len(s.altered)}
	return known.byNode
}

func (s *Snapshot) testViewNodes(key string, test nodeTest) []uint8 {
	results, isCached := s.viewTested[key]
	if !isCached {
		results = make([]uint8, len(s.viewNodes))
		for node := range results {
			results[node] = test(&s.viewNodes[node])
		}
		s.viewTested[key] = results
	}
	return results
}

// resized keeps the values that still have a node. The caller sets the others.
func resized[T any](values []T, nodes int) []T {
	return slices.Grow(values, max(nodes-len(values), 0))[:nodes]
}
