//go:build e2e

package release_test

import (
	"strings"
	"testing"
)

func TestTheReleasedChartNamesTheReleasedImage(t *testing.T) {
	t.Parallel()
	s := newShell(t, "helm")
	s.ok("VERSION=v1.2.3-rc.1 IMAGE=registry.example.com:5000/owner/name tools/dist-chart.sh out")
	for flags, want := range map[string]string{
		"": `"registry.example.com:5000/owner/name:1.2.3-rc.1"`,
		"--set global.imageRegistry=mirror.example.com": `"mirror.example.com/owner/name:1.2.3-rc.1"`,
	} {
		s.want("helm template out/capacity-exporter-1.2.3-rc.1.tgz "+flags+` | awk '$1 == "image:" { print $2 }'`, want)
	}
	got := s.try("VERSION=1.2.3 IMAGE=registry.example.com/Owner/name tools/dist-chart.sh out")
	if got.ExitCode != 2 || !strings.Contains(got.Stderr, "in lower case") {
		t.Errorf("a name that no registry takes: %+v", got)
	}
}
