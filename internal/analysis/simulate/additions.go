package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// mostNewNodes is as many as Kubernetes supports in a whole cluster.
const mostNewNodes = 5000

// Addition is some new nodes of a pool.
type Addition struct {
	Pool string
	// Zone may be empty.
	Zone  string
	Count int
}

// ParseAddition reads POOL=N or POOL:ZONE=N.
func ParseAddition(text string) (Addition, error) {
	where, number, _ := strings.Cut(text, "=")
	pool, zone, _ := strings.Cut(where, ":")
	count, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || count < 0 || pool == "" {
		return Addition{}, fmt.Errorf("%q should be POOL=N or POOL:ZONE=N, with a whole number of nodes", text)
	}
	return Addition{Pool: strings.TrimSpace(pool), Zone: strings.TrimSpace(zone), Count: count}, nil
}

// template is a kind of new node: one like an existing node, in a zone.
type template struct {
	original int
	zone     string
}

type addedNodes struct {
	template
	count int
}

func sizeOf(node *ledger.NodeBooks) (size [2]int64) {
	for i, resource := range []amount.Resource{amount.CPU, amount.Memory} {
		if account := node.Accounts.Of(resource); account != nil {
			size[i] = account.Allocatable
		}
	}
	return size
}

func compareNodeSizes(a, b *ledger.NodeBooks) int {
	first, second := sizeOf(a), sizeOf(b)
	return slices.Compare(first[:], second[:])
}

// templatesOf has each pool's largest node in each of its zones, the largest first.
func templatesOf(books *ledger.Books) (templates []template) {
	at := map[[2]string]int{}
	for i, node := range books.Nodes {
		key := [2]string{node.Pool, node.Zone}
		switch known, isKnown := at[key]; {
		case node.Virtual || node.Fargate:
		case !isKnown:
			at[key], templates = len(templates), append(templates, template{i, node.Zone})
		case compareNodeSizes(node, books.Nodes[templates[known].original]) > 0:
			templates[known].original = i
		}
	}
	slices.SortStableFunc(templates, func(a, b template) int {
		return compareNodeSizes(books.Nodes[b.original], books.Nodes[a.original])
	})
	return templates
}

func (s *simulator) poolOf(t template) string { return s.today.Nodes[t.original].Pool }

// templatesFor has one for each zone to which an addition may go.
func (s *simulator) templatesFor(addition Addition) []template {
	own := slices.DeleteFunc(slices.Clone(s.templates), func(t template) bool { return s.poolOf(t) != addition.Pool })
	if addition.Zone == "" || len(own) == 0 {
		return own
	}
	at := slices.IndexFunc(own, func(t template) bool { return t.zone == addition.Zone })
	return []template{{own[max(at, 0)].original, addition.Zone}}
}

func (s *simulator) checkAdditions() error {
	total := 0
	var zones []string
	for _, t := range s.templates {
		if t.zone != "" {
			zones = append(zones, t.zone)
		}
	}
	for _, addition := range s.question.Add {
		if _, err := nearest.Pool(s.view.Books, addition.Pool); err != nil {
			return err
		}
		switch {
		case addition.Count > mostNewNodes-total:
			return fmt.Errorf("at most %d nodes can be added", mostNewNodes)
		case addition.Zone != "" && !slices.Contains(zones, addition.Zone):
			return nearest.Unknown("zone", addition.Zone, zones)
		case len(s.templatesFor(addition)) == 0:
			return fmt.Errorf("the pool %s has no node that a new one could be like", addition.Pool)
		}
		total += addition.Count
	}
	return nil
}

func (s *simulator) nodeName(node int) string {
	if node < len(s.today.Nodes) {
		return s.today.Nodes[node].Name
	}
	// No real node has a space in its name.
	return fmt.Sprint("new node ", node-len(s.today.Nodes)+1)
}

func (s *simulator) addNode(world *placement.World, t template) int {
	return world.AddLike(t.original, s.nodeName(len(world.Nodes)), t.zone)
}

// isUsable is false for a new node that would be lost with the others, as one in a lost zone.
func (s *scenario) isUsable(t template) bool {
	return s.question.Event != Lose || !s.isInDomain(s.today.Nodes[t.original].Like("new node", t.zone))
}

// usableTemplates offers a pool that lies wholly in a lost zone in the other zones.
func (s *scenario) usableTemplates() []template {
	usable := s.usable(slices.Clone(s.templates))
	var elsewhere []template
	for _, lost := range s.templates {
		if slices.ContainsFunc(usable, func(t template) bool { return s.poolOf(t) == s.poolOf(lost) }) {
			continue
		}
		for _, other := range usable {
			moved := template{lost.original, other.zone}
			if other.zone != "" && !slices.Contains(elsewhere, moved) && s.isUsable(moved) {
				elsewhere = append(elsewhere, moved)
			}
		}
	}
	return append(usable, elsewhere...)
}

func (s *scenario) usable(templates []template) []template {
	return slices.DeleteFunc(templates, func(t template) bool { return !s.isUsable(t) })
}

// withMore leaves the list that it is given as it is.
func withMore(added []addedNodes, t template, count int) []addedNodes {
	added = slices.Clone(added)
	at := slices.IndexFunc(added, func(nodes addedNodes) bool { return nodes.template == t })
	if at < 0 {
		at, added = len(added), append(added, addedNodes{template: t})
	}
	added[at].count += count
	return slices.DeleteFunc(added, func(nodes addedNodes) bool { return nodes.count == 0 })
}

func totalOf(added []addedNodes) (count int) {
	for _, nodes := range added {
		count += nodes.count
	}
	return count
}

func inTurn(templates []template, count int) (added []addedNodes) {
	for i := range count {
		added = withMore(added, templates[i%len(templates)], 1)
	}
	return added
}

func (s *scenario) add(added []addedNodes) {
	for _, nodes := range added {
		s.added = withMore(s.added, nodes.template, nodes.count)
	}
}

// addEvenly spreads the additions over their pools' zones before it is known which nodes go.
// Those in a lost domain are lost with it.
func (s *scenario) addEvenly() {
	for _, addition := range s.question.Add {
		added := inTurn(s.templatesFor(addition), addition.Count)
		s.add(slices.DeleteFunc(added, func(nodes addedNodes) bool { return !s.isUsable(nodes.template) }))
	}
}

// addWhereNeeded puts the additions that name no zone where the pods need them, and spreads the rest.
func (s *scenario) addWhereNeeded() error {
	var unzoned []Addition
	var choices []template
	for _, addition := range s.question.Add {
		switch templates := s.usable(s.templatesFor(addition)); {
		case len(templates) == 0:
			return fmt.Errorf("new nodes of the pool %s would be among those that are lost; "+
				"name another zone, as in POOL:ZONE=N", addition.Pool)
		case len(templates) == 1:
			s.add(inTurn(templates, addition.Count))
		default:
			unzoned, choices = append(unzoned, addition), append(choices, templates...)
		}
	}
	if len(unzoned) == 0 {
		return nil
	}
	var needed []addedNodes
	if failed := s.run().failed; failed != nil {
		needed = s.findCure(failed, choices).nodes
	}
	for _, addition := range unzoned {
		for i := range needed {
			if nodes := &needed[i]; s.poolOf(nodes.template) == addition.Pool {
				count := min(nodes.count, addition.Count)
				s.added = withMore(s.added, nodes.template, count)
				nodes.count, addition.Count = nodes.count-count, addition.Count-count
			}
		}
		s.add(inTurn(s.usable(s.templatesFor(addition)), addition.Count))
	}
	return nil
}

func (s *simulator) describeNodes(added []addedNodes) []NewNodes {
	described := []NewNodes{}
	for _, nodes := range added {
		like := &s.today.Nodes[nodes.original]
		described = append(described, NewNodes{Pool: like.Pool, Count: nodes.count, Zone: nodes.zone, Like: like.Name})
	}
	slices.SortFunc(described, func(a, b NewNodes) int {
		return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Like, b.Like))
	})
	return described
}
