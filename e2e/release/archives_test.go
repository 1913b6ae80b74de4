//go:build e2e

package release_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestKrewDownloadsEachPlatformsOwnArchive(t *testing.T) {
	t.Parallel()
	s := newShell(t, "krew", "zip")
	files := http.FileServer(http.Dir(filepath.Join(s.dir, "dist")))
	forge := httptest.NewServer(http.StripPrefix("/owner/name/releases/download/v1.2.3-rc.1", files))
	defer forge.Close()
	s.ok(`make dist VERSION=v1.2.3-rc.1 REPOSITORY_URL="$1"`, forge.URL+"/owner/name")
	s.want(`cd dist; sha256sum --check --strict sha256sums.txt | wc -l`, "6")

	for system, suffix := range map[string]string{"linux": "", "darwin": "", "windows": ".exe"} {
		for _, arch := range []string{"amd64", "arm64"} {
			s.ok(`rm -rf krew; KREW_OS=$1 KREW_ARCH=$2 krew install --manifest dist/capacity-exporter.yaml`, system, arch)
			s.want("cat krew/bin/kubectl-capacity_exporter"+suffix, "capacity-exporter 1.2.3-rc.1 for "+system+"/"+arch)
			s.want("LC_ALL=C ls krew/store/capacity-exporter/v1.2.3-rc.1", "LICENSE\ncapacity-exporter"+suffix)
		}
	}
}

func TestAnArchiveIsEnoughToDeployFrom(t *testing.T) {
	t.Parallel()
	s := newShell(t, "kubectl", "helm")
	s.ok(`VERSION=1.2.3 tools/dist.sh linux/arm64; mkdir unpacked; tar -xf dist/*.tar.gz -C unpacked --strip-components 1`)
	s.want(`cd unpacked; find . -name '*.go' -o -name '*.ts' -o -name testdata`, "")
	s.want(`cat unpacked/capacity-observer`, "capacity-observer 1.2.3 for linux/arm64")
	for _, render := range []string{
		"kubectl kustomize deploy/kustomize/overlays/kube-prometheus-stack",
		"helm template deploy/helm/capacity-exporter --set prometheusRule.enabled=true,dashboards.enabled=true",
	} {
		s.want("cd unpacked; "+render, s.ok(render))
	}
}

func TestBadInputLeavesTheLastArchivesAlone(t *testing.T) {
	t.Parallel()
	s := newShell(t, "zip")
	s.ok("mkdir dist; echo kept >dist/earlier")
	for script, cause := range map[string]string{
		"tools/dist.sh linux/amd46":               "linux/amd46 is not a platform",
		"VERSION='1 2' tools/dist.sh":             "VERSION may hold only",
		"REPOSITORY_URL=owner/name tools/dist.sh": "REPOSITORY_URL must be like",
	} {
		if got := s.try(script); got.ExitCode != 2 || !strings.Contains(got.Stderr, cause) {
			t.Errorf("%s: got %+v, want %q", script, got, cause)
		}
	}
	s.want("cat dist/*", "kept")
}

// "go install MODULE@VERSION" refuses a module that has either directive.
func TestTheModuleHasNoReplaceOrExclude(t *testing.T) {
	var module struct{ Require, Replace, Exclude []json.RawMessage }
	printed := testenv.Run(t, "", "go", "mod", "edit", "-json", filepath.Join(testenv.Root(), "go.mod")).OK(t)
	testenv.Must(t, json.Unmarshal([]byte(printed), &module))
	if len(module.Require) == 0 || len(module.Replace)+len(module.Exclude) > 0 {
		t.Errorf("go.mod requires %d modules, replaces %s and excludes %s", len(module.Require), module.Replace, module.Exclude)
	}
}
