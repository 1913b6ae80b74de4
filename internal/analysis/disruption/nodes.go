package disruption

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// chosenNodes is in the order of the books.
func (s *simulator) chosenNodes() (nodes []int, err error) {
	books, selector := s.view.Books, s.question.Selector
	for _, name := range s.question.Nodes {
		if _, err := nearest.Node(books, name); err != nil {
			return nil, err
		}
		node, _ := s.snapshot.NodeIndex(name)
		nodes = append(nodes, node)
	}
	if len(nodes) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(nodes))), nil
	}
	if pool := s.question.Pool; pool != "" {
		if _, err := nearest.Pool(books, pool); err != nil {
			return nil, err
		}
	}
	for i, node := range books.Nodes {
		if s.question.selects(node) {
			nodes = append(nodes, i)
		}
	}
	switch {
	case len(nodes) > 0:
		return nodes, nil
	case selector == nil && s.question.Pool != "":
		return nil, fmt.Errorf("the pool %s has no node", s.question.Pool)
	}
	return nil, whyNoneMatch(books, selector)
}

func (q Question) selects(node *ledger.NodeBooks) bool {
	return (q.Pool == "" || node.Pool == q.Pool) && (q.Selector == nil || q.Selector.Matches(node.Labels))
}

// whyNoneMatch looks for a misspelt key or value.
func whyNoneMatch(books *ledger.Books, selector labels.Selector) error {
	if len(books.Nodes) == 0 {
		return errors.New("the cluster has no nodes")
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if slices.ContainsFunc(books.Nodes, func(node *ledger.NodeBooks) bool { return r.Matches(node.Labels) }) {
			continue
		}
		if err := nearest.Label(books, r.Key()); err != nil {
			return err
		}
		var known []string
		for _, node := range books.Nodes {
			if value := node.Labels.Get(r.Key()); value != "" {
				known = append(known, value)
			}
		}
		if wanted := r.ValuesUnsorted(); len(wanted) > 0 && !slices.Contains(known, wanted[0]) {
			return nearest.Unknown("node whose "+r.Key()+" is", wanted[0], known)
		}
	}
	return fmt.Errorf("no node matches %s", selector)
}

// Domains is the chosen nodes by their value of a label.
type Domains struct {
	ValueOf    func(*ledger.NodeBooks) (value string, exists bool)
	Nodes      map[string][]int
	Unlabelled int
}

func (s *simulator) divide(label string) (*Domains, error) {
	d := &Domains{Nodes: map[string][]int{}}
	d.ValueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Labels.Lookup(label) }
	if err := nearest.Label(s.view.Books, label); err != nil {
		switch label {
		case "zone":
			d.ValueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Zone, node.Zone != "" }
		case "pool":
			d.ValueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Pool, true }
		case "node":
			d.ValueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Name, true }
		default:
			return nil, err
		}
	}
	chosen, err := s.chosenNodes()
	if err != nil {
		return nil, err
	}
	for _, node := range chosen {
		if value, exists := d.ValueOf(s.view.Books.Nodes[node]); exists {
			d.Nodes[value] = append(d.Nodes[value], node)
		} else {
			d.Unlabelled++
		}
	}
	if len(d.Nodes) == 0 {
		return nil, fmt.Errorf("none of the nodes has a value for %s", label)
	}
	return d, nil
}

func (d *Domains) values() []string { return slices.Sorted(maps.Keys(d.Nodes)) }

func (d *Domains) scenario(s *simulator, value string) *scenario {
	return s.newScenario(d.Nodes[value], func(node *ledger.NodeBooks) bool {
		own, exists := d.ValueOf(node)
		return exists && own == value
	})
}
