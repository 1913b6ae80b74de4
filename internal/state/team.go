package state

import (
	"cmp"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Teams is what each team holds of each pool. It is nil without Options.TeamLabel.
func (v *View) Teams() []ledger.TeamHolding {
	if v.teamLabel == "" {
		return nil
	}
	otherwise := ledger.NoLabel
	if v.Coverage(kube.Namespace) == Unread {
		otherwise = ledger.UnknownLabel
	}
	return v.Books.Teams(func(namespace string) string {
		return cmp.Or(v.NamespaceLabels(namespace)[v.teamLabel], otherwise)
	})
}
