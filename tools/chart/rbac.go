package main

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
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
		{"--loss.label", kube.Kinds(disruption.LossPurposes)},
		{"--team.label", kube.Kinds(kube.ForLabels)},
		{"--web.enable-fit", kube.Kinds(kube.ForAdmission)},
	} {
		text = fmt.Appendf(text, "%s:\n", need.cause)
		text = appendRules(text, need.kinds, "list, watch")
	}
	return text
}

// readerRole is enough for every command. They read a cluster once, so they watch nothing.
func readerRole() []byte {
	text := header("the table of kinds") + `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capacity-exporter-reader
  labels:
    app.kubernetes.io/name: capacity-exporter
rules:
`
	return appendRules([]byte(text), kube.Kinds(kube.ForEverything), "list")
}

// appendRules grants the verbs on each kind, but only list on those that cannot be watched.
func appendRules(text []byte, kinds []kube.Kind, verbs string) []byte {
	for _, kind := range kinds {
		granted := verbs
		if kind.Polled {
			granted = "list"
		}
		var names string
		if kind.Only.Name != "" {
			names = ", resourceNames: [" + kind.Only.Name + "]"
		}
		if kind.Resource != "" {
			text = fmt.Appendf(text, "  - {apiGroups: [%q], resources: [%s]%s, verbs: [%s]}\n",
				kube.Group(kind.APIVersion), kind.Resource, names, granted)
		}
	}
	return text
}
