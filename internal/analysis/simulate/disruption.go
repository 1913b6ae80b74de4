package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Event is how nodes go.
type Event string

// The events.
const (
	// Drain cordons the nodes and evicts their pods, within the pods' budgets.
	Drain Event = "drain"
	// Lose leaves the nodes NotReady, with their pods Terminating.
	Lose Event = "lose"
)

// DisruptionQuestion asks what becomes of the pods of some nodes.
type DisruptionQuestion struct {
	Event Event
	// Nodes and Selector, which may be nil, choose the nodes. DisruptEach takes all if neither is set.
	Nodes    []string
	Selector labels.Selector
	// Add is nodes that join first.
	Add []Addition
	// Quick leaves out the search for NodesNeeded.
	Quick bool
	// Progress may be nil.
	Progress func(done, total int)
}

// simulator is what the scenarios of one question share.
type simulator struct {
	view     *state.View
	question DisruptionQuestion
	// today never changes. Every trial runs in scratch, whose memory it reuses.
	today, scratch *placement.World
	budgets        *Budgets
	// templates has each pool's largest node in each of its zones.
	templates []template
	// onlyCounts is set where no leftover is explained, and memory matters more than time.
	onlyCounts bool
}

func newSimulator(view *state.View, question DisruptionQuestion) (*simulator, error) {
	if !view.Books.Known.Pods {
		return nil, errors.New("the cluster's pods were not read, so every node would seem empty")
	}
	s := &simulator{
		view: view, question: question, today: placement.NewWorld(view), scratch: &placement.World{},
		budgets: NewBudgets(view), templates: templatesOf(view.Books),
	}
	return s, s.checkAdditions()
}

// Disrupt takes some nodes away together. The view must have every pod, and the Purposes.
func Disrupt(view *state.View, question DisruptionQuestion) (*Disruption, error) {
	s, err := newSimulator(view, question)
	if err != nil {
		return nil, err
	}
	nodes, err := s.chosenNodes()
	if err != nil {
		return nil, err
	}
	scenario := s.newScenario(nodes, func(node *ledger.NodeBooks) bool {
		return question.Selector != nil && question.Selector.Matches(node.Labels)
	})
	scenario.progress = question.Progress
	if err := scenario.addWhereNeeded(); err != nil {
		return nil, err
	}
	answer := scenario.answer()
	answer.Notes, answer.Origin = append(answer.Notes, s.notes()...), origin.Of(view)
	return answer, nil
}

// DisruptEach takes away the nodes with each value of a label in turn. The label may also be zone, pool or node.
func DisruptEach(view *state.View, question DisruptionQuestion, label string) (*Disruptions, error) {
	s, err := newSimulator(view, question)
	if err != nil {
		return nil, err
	}
	domains, err := s.divide(label)
	if err != nil {
		return nil, err
	}
	all := &Disruptions{Event: question.Event, Label: label, Notes: s.notes(), Origin: origin.Of(view)}
	if domains.unlabelled > 0 {
		const format = "Not tried: the nodes without a value for %s (%d)."
		all.Notes = append(all.Notes, fmt.Sprintf(format, label, domains.unlabelled))
	}
	for done, value := range domains.values() {
		if question.Progress != nil {
			question.Progress(done, len(domains.nodes))
		}
		scenario := domains.scenario(s, value)
		// An upgrade adds its spare node for each drain, but nobody knows beforehand what will be lost.
		if question.Event == Lose {
			scenario.addEvenly()
		} else if err := scenario.addWhereNeeded(); err != nil {
			return nil, err
		}
		answer := scenario.answer()
		answer.Value = &value
		all.Scenarios = append(all.Scenarios, answer)
	}
	slices.SortStableFunc(all.Scenarios, worstFirst)
	all.Verdict = all.Scenarios[0].Verdict
	return all, nil
}

func severity(verdict fit.Verdict) int {
	return slices.Index([]fit.Verdict{fit.Enough, fit.CannotTell, fit.TooFew}, verdict)
}

func worstFirst(a, b *Disruption) int {
	return cmp.Or(severity(b.Verdict)-severity(a.Verdict), len(b.Unplaced)-len(a.Unplaced),
		len(b.Budgets)-len(a.Budgets), len(b.Lost)-len(a.Lost), b.Displaced-a.Displaced)
}

// notes is what holds for every scenario.
func (s *simulator) notes() []string {
	if s.question.Event == Drain && s.budgets.Coverage == state.Absent {
		return []string{"The dump holds no PodDisruptionBudgets. If the cluster has any, they may stop the drain."}
	}
	return []string{}
}

// chosenNodes is in the order of the books.
func (s *simulator) chosenNodes() (nodes []int, err error) {
	books, selector := s.view.Books, s.question.Selector
	for _, name := range s.question.Nodes {
		if _, err := nearest.Node(books, name); err != nil {
			return nil, err
		}
		node, _ := s.today.NodeIndex(name)
		nodes = append(nodes, node)
	}
	if len(nodes) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(nodes))), nil
	}
	for i, node := range books.Nodes {
		if selector == nil || selector.Matches(node.Labels) {
			nodes = append(nodes, i)
		}
	}
	if len(nodes) == 0 {
		return nil, whyNoneMatch(books, selector)
	}
	return nodes, nil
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

// domains is the chosen nodes by their value of a label.
type domains struct {
	valueOf    func(*ledger.NodeBooks) (value string, exists bool)
	nodes      map[string][]int
	unlabelled int
}

func (s *simulator) divide(label string) (*domains, error) {
	d := &domains{nodes: map[string][]int{}}
	d.valueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Labels.Lookup(label) }
	if err := nearest.Label(s.view.Books, label); err != nil {
		switch label {
		case "zone":
			d.valueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Zone, node.Zone != "" }
		case "pool":
			d.valueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Pool, true }
		case "node":
			d.valueOf = func(node *ledger.NodeBooks) (string, bool) { return node.Name, true }
		default:
			return nil, err
		}
	}
	chosen, err := s.chosenNodes()
	if err != nil {
		return nil, err
	}
	for _, node := range chosen {
		if value, exists := d.valueOf(s.view.Books.Nodes[node]); exists {
			d.nodes[value] = append(d.nodes[value], node)
		} else {
			d.unlabelled++
		}
	}
	if len(d.nodes) == 0 {
		return nil, fmt.Errorf("none of the nodes has a value for %s", label)
	}
	return d, nil
}

func (d *domains) values() []string { return slices.Sorted(maps.Keys(d.nodes)) }

func (d *domains) scenario(s *simulator, value string) *scenario {
	return s.newScenario(d.nodes[value], func(node *ledger.NodeBooks) bool {
		own, exists := d.valueOf(node)
		return exists && own == value
	})
}
