package nearest

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	known := []string{"web-1", "web-2", "batch", "topology.kubernetes.io/zone", "kubernetes.io/os"}
	for name, want := range map[string]string{
		"web":                         "web-1 web-2",
		"WEB-1":                       "web-1",
		"wbe-2":                       "web-2",
		"web-3":                       "web-1 web-2",
		"bacth":                       "batch",
		"zone":                        "topology.kubernetes.io/zone",
		"zones":                       "topology.kubernetes.io/zone",
		"topology.kubernetes.io/zome": "topology.kubernetes.io/zone",
		strings.Repeat("x", 1000):     "",
	} {
		if got := strings.Join(Names(name, known), " "); got != want {
			t.Errorf("%.30s: got %q, want %q", name, got, want)
		}
	}
}
