package eviction_test

import (
	"fmt"
	"testing"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
)

func TestTheNodeControllersBrake(t *testing.T) {
	for _, c := range []struct {
		nodes, unready, lost int
		isPaused             bool
	}{
		{3, 0, 2, false}, {5, 0, 3, true}, {5, 2, 1, true}, {6, 0, 3, false}, {5, 0, 5, false},
		{20, 0, 10, false}, {20, 0, 11, true}, {50, 0, 30, true}, {51, 0, 30, false},
	} {
		all := objects{st.Node("other", "p", "y", 4)}
		for i := range c.nodes {
			node := st.Node(fmt.Sprintf("n%02d", i), "p", "x", 4)
			if i >= c.nodes-c.unready {
				node.Status.Conditions = nil
			}
			all = append(all, node)
		}
		rules, view := rulesOf(t, all)
		if got := rules.PausedNodes(view.Books.Nodes[:c.lost])["n00"]; got != c.isPaused {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
