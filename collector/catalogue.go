package collector

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// family is one gauge: its name, help and labels, and how to find its samples.
type family struct {
	name, help string
	labels     []string
	each       func(*figures.Scrape, *samples)
}

// section is a group of families, as the reference lists them.
type section struct {
	title, about string
	families     []family
	omitted      func(Options) bool
}

func catalogue() []section {
	return []section{
		{
			title:    "Nodes",
			about:    "`--no-collector.node` turns these off.",
			families: append(nodeFamilies(), nodeAccountFamilies()...),
			omitted:  func(o Options) bool { return o.OmitNodes },
		},
		{
			title:    "Pools",
			about:    "An amount is the sum over the pool's nodes for which it is known. A ratio is a ratio of sums.",
			families: slices.Concat(poolFamilies(), roomFamilies(), poolAccountFamilies()),
		},
		{
			title: "Devices",
			about: "With `--collector.devices`: the devices of ResourceSlices, from Kubernetes 1.34. " +
				"`pool` is empty for those that are not one node's own. A device plugin's are ordinary resources.",
			families: deviceFamilies(),
		},
		{
			title:    "Namespaces",
			about:    "`--no-collector.namespace` turns these off.",
			families: namespaceFamilies(),
			omitted:  func(o Options) bool { return o.OmitNamespaces },
		},
		groupSection(),
		teamSection(),
		lossSection(),
		costSection(),
		{
			title:    "Pending pods",
			about:    "Pods with no node yet. `reason` is `unschedulable`, `gated` or `new`.",
			families: pendingFamilies(),
		},
		{
			title:    "Quotas",
			about:    "Every ResourceQuota. `resource` is the quota's own key, such as `requests.cpu`.",
			families: quotaFamilies(),
		},
		{
			title:    "Classes",
			about:    "For the [resource pools](resource-pools.md) of the configuration.",
			families: classFamilies(),
		},
		{
			title: "Idle workloads",
			about: "With [`idle`](idle-workloads.md) in the configuration. " +
				"They are as of the last poll of metrics-server.",
			families: idleFamilies(),
		},
		{
			title:    "The exporter",
			about:    "These are all that is served before the first sync.",
			families: exporterFamilies(),
		},
	}
}

// samples receives a family's samples. It reuses one slice of label values, so that a scrape makes no garbage.
type samples struct {
	subject []string
	yield   func(value float64, labels []string)
	// spell writes one of a subject's label values as yield needs it.
	spell func(string) string
	// onSubject, if it is set, is told of each new subject.
	onSubject func(labels []string)
	// nodes is made once for a scrape.
	nodes []nodeSubject
}

func newSamples(spell func(string) string, yield func(value float64, labels []string)) *samples {
	return &samples{subject: make([]string, 0, 16), spell: spell, yield: yield}
}

// about sets the first label values of the samples that follow.
func (s *samples) about(labels ...string) {
	for i, label := range labels {
		labels[i] = s.spell(label)
	}
	s.aboutSpelt(labels...)
}

func (s *samples) aboutSpelt(labels ...string) {
	s.subject = append(s.subject[:0], labels...)
	if s.onSubject != nil {
		s.onSubject(s.subject)
	}
}

func (s *samples) add(value float64, labels ...string) { s.yield(value, append(s.subject, labels...)) }

// amount adds a known amount in its base unit, labelled with resource and unit.
func (s *samples) amount(resource amount.Resource, value amount.Optional) {
	if value.Known {
		s.add(resource.InBaseUnit(value.Value), string(resource), resource.Unit())
	}
}

func (s *samples) count(value amount.Optional, labels ...string) {
	if value.Known {
		s.add(float64(value.Value), labels...)
	}
}

func (s *samples) ratio(ratio amount.Ratio, labels ...string) {
	if ratio.Known {
		s.add(ratio.Value, labels...)
	}
}

func (s *samples) flag(set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.add(value, labels...)
}
