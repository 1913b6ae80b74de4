package main

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// rbacFile lists the rules that serve needs, by what makes it need them: a key of its configuration, or a flag.
// An end-to-end test runs serve on the resulting role with each of them.
func rbacFile() []byte {
	text := []byte(header("the table of kinds"))
	for _, need := range []struct {
		cause string
		kinds []kube.Kind
	}{
		{"always", kube.Kinds(kube.ForRequests | kube.ForUsage)},
		{"classes", kube.Kinds(kube.ForAdmission)},
		{"resourcePools", kube.Kinds(kube.ForAdmission)},
		{"--collector.devices", kube.Kinds(kube.ForDevices)},
		{"--loss.label", kube.Kinds(simulate.LossPurposes)},
		{"--team.label", kube.Kinds(kube.ForLabels)},
		{"--web.enable-fit", kube.Kinds(kube.ForAdmission)},
	} {
		text = fmt.Appendf(text, "%s:\n", need.cause)
		for _, kind := range need.kinds {
			if kind.Resource == "" {
				continue
			}
			verbs := "list, watch"
			if kind.Polled {
				verbs = "list"
			}
			text = fmt.Appendf(text, "  - {apiGroups: [%q], resources: [%s], verbs: [%s]}\n",
				kube.Group(kind.APIVersion), kind.Resource, verbs)
		}
	}
	return text
}
