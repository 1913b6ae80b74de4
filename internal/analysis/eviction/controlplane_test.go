package eviction_test

import (
	"fmt"
	"strings"
	"testing"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestALossThatTakesTheControlPlane(t *testing.T) {
	// Each node has roles, and static pods with a leading plus.
	for name, c := range map[string]struct {
		nodes []string
		lost  int
		want  string
	}{
		"a worker":                      {[]string{"", "control-plane +etcd"}, 1, ""},
		"the only one":                  {[]string{"control-plane +etcd", ""}, 1, "too_few api_servers_lost n0"},
		"one of three":                  {[]string{"control-plane +etcd", "control-plane +etcd", "control-plane +etcd"}, 1, ""},
		"two of three":                  {[]string{"control-plane +etcd", "control-plane +etcd", "control-plane +etcd"}, 2, "too_few quorum_lost n0 n1"},
		"one of two":                    {[]string{"master etcd", "master etcd"}, 1, "too_few quorum_lost n0"},
		"etcd on nodes of its own":      {[]string{"control-plane", "control-plane", "control-plane", "etcd"}, 2, ""},
		"with no sign of etcd":          {[]string{"control-plane", "control-plane", "control-plane"}, 2, "cannot_tell quorum_may_be_lost n0 n1"},
		"known only by its static pods": {[]string{"+kube-apiserver", ""}, 1, "too_few api_servers_lost n0"},
	} {
		var all objects
		for i, traits := range c.nodes {
			node := st.Node(fmt.Sprint("n", i), "p", "x", 4)
			for _, trait := range strings.Fields(traits) {
				if component, isPod := strings.CutPrefix(trait, "+"); isPod {
					pod := fixture.Pod("kube-system/"+component+"-"+node.Name, node.Name, "", "")
					all = append(all, st.Fill(pod, "metadata: {annotations: {kubernetes.io/config.mirror: x}}"))
				} else {
					node.Labels["node-role.kubernetes.io/"+trait] = ""
				}
			}
			all = append(all, node)
		}
		rules, view := rulesOf(t, all)
		if got := inBrief(rules.CheckControlPlane(view.Books.Nodes[:c.lost])); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
