package realnode

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// ImportExporter builds the project's image, and gives it to containerd as REPOSITORY:TAG. The exporter is compiled
// as the other tests compile it, and linked statically: the release's flags would compile every dependency again.
func (n *Node) ImportExporter(t testing.TB, repository, tag string) {
	t.Helper()
	root, binaries, layout := testenv.Root(), t.TempDir(), t.TempDir()
	testenv.Run(t, "", "go", "build", "-C", root, "-o", binaries,
		"-ldflags=-s -w -linkmode=external -extldflags=-static", "./cmd/capacity-exporter").OK(t)
	builder := filepath.Join(t.TempDir(), "image")
	testenv.Run(t, "", "go", "build", "-C", filepath.Join(root, "tools", "image"), "-o", builder).OK(t)
	testenv.Run(t, "", "env", "--chdir="+root, builder, "-binaries="+binaries, "-out="+layout, "-version="+tag).OK(t)
	archive := testenv.Run(t, "", "tar", "-C", layout, "-cf", "-", ".").OK(t)
	n.feed(t, "ctr -n k8s.io images import --base-name "+repository+" -", strings.NewReader(archive))
}
