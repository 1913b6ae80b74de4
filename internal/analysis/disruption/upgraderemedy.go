package disruption

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
)

// Remedy is one change that gives every pod a node at every step. It has either settings or nodes.
type Remedy struct {
	*Settings
	// Nodes are added before the upgrade, and stay until it has ended.
	Nodes []scaleup.NewNodes `json:"nodes,omitempty"`
}

func (u *upgrade) remedies(r *rehearsal) []Remedy {
	remedies := []Remedy{}
	for _, settings := range u.gentlerSettings() {
		changed := *u
		if changed.Settings = settings; changed.rehearse(nil).stuck == nil {
			remedies = append(remedies, Remedy{Settings: &settings})
			break
		}
	}
	left := u.leftInWhole(r)
	// The search for nodes rolls the pool dozens of times, which a large one pays for only if nothing else helps.
	if len(left) == 0 || len(remedies) > 0 && len(u.pool.Nodes) > largePool {
		return remedies
	}
	templates := slices.DeleteFunc(u.catalog.TemplatesFor(u.snapshot, u.whole.replacements()...),
		func(t scaleup.Template) bool { return u.catalog.Pool(t) != u.pool.Name })
	u.snapshot.Budget.Renew()
	needed := u.catalog.Fewest(left, templates,
		u.try(func(u *upgrade, plan scaleup.Plan) { u.added = slices.Concat(u.added, plan) }))
	if needed.IsFound && len(needed.Hopeless) == 0 {
		remedies = append(remedies, Remedy{Nodes: u.catalog.Describe(needed.Plan)})
	}
	return remedies
}

// gentlerSettings lists the changes that are worth a try, the least first: fewer nodes unavailable, and then a larger
// surge, as far as two more nodes for each zone.
func (u *upgrade) gentlerSettings() (all []Settings) {
	add := func(surge, unavailable int) {
		settings := Settings{Strategy: u.Strategy, MaxSurge: surge, MaxUnavailable: unavailable, mostSurge: surge}
		if (surge != u.MaxSurge || unavailable != u.MaxUnavailable) && !slices.Contains(all, settings) {
			all = append(all, settings)
		}
	}
	if u.MaxUnavailable > 1 {
		add(u.MaxSurge, 1)
	}
	unavailable, zones := 0, len(u.largest)
	if u.Strategy == EKS {
		unavailable = 1
	}
	even := (u.MaxSurge/zones + 1) * zones
	for _, surge := range []int{max(u.MaxSurge, 1), u.MaxSurge + 1, even, even + zones} {
		add(surge, unavailable)
	}
	return all
}
