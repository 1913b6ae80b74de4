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
	return v.Books.Teams(func(namespace string) string { return v.NamespaceLabel(namespace, v.teamLabel) })
}

// NamespaceLabel is the value that a namespace gives to pods without the label, or what stands in for none.
// It needs a state that reads kube.ForLabels.
func (v *View) NamespaceLabel(name, key string) string {
	if namespace := v.object(kube.Namespace, "", name); namespace != nil {
		return cmp.Or(namespace.GetLabels()[key], ledger.NoLabel)
	}
	if v.Coverage(kube.Namespace) == Unread {
		return ledger.UnknownLabel
	}
	return ledger.NoLabel
}
