package state

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Teams is what each team holds of each pool. It is nil without Options.TeamLabel.
func (v *View) Teams() []ledger.Holding { return v.teams }

// teamSums is the last view's teams, with all that they rest on.
type teamSums struct {
	books      *ledger.Books
	namespaces kindView
	holdings   []ledger.Holding
}

// teamsOf sums the running totals under the lock, because a copy of them for later would be as large as they are.
func (s *State) teamsOf(v *View) []ledger.Holding {
	if s.options.TeamLabel == "" || !v.Books.Known.Nodes || !v.Books.Known.Pods {
		return nil
	}
	last, namespaces := s.teams, v.find(kube.Namespace)
	if last.books != v.Books || last.namespaces.coverage != namespaces.coverage ||
		!slices.Equal(last.namespaces.objects, namespaces.objects) {
		teamOf := func(namespace string) string { return v.NamespaceLabel(namespace, s.options.TeamLabel) }
		s.teams = teamSums{books: v.Books, namespaces: namespaces, holdings: s.ledger.Teams(teamOf)}
	}
	return s.teams.holdings
}

// NamespaceLabel is the value that a namespace gives to pods without the label, or what stands in for none.
// It needs a state that reads kube.ForLabels.
func (v *View) NamespaceLabel(name, key string) string {
	if namespace := v.Object(kube.Namespace, "", name); namespace != nil {
		return cmp.Or(namespace.GetLabels()[key], ledger.NoLabel)
	}
	if v.Coverage(kube.Namespace) == Unread {
		return ledger.UnknownLabel
	}
	return ledger.NoLabel
}
