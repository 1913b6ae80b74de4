//go:build e2e

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// standInBuild takes the place of tools/build.sh, which needs minutes for each platform.
const standInBuild = `#!/bin/sh
mkdir -p "$1"
for program in capacity-exporter capacity-observer; do
  echo "$program $VERSION for $GOOS/$GOARCH" >"$1/$program$(go env GOEXE)"
done
[ -z "$EXPORTER" ] || install "$EXPORTER" "$1/"
`

// shell runs scripts in a directory that has its own kubeconfig and krew plugins.
type shell struct {
	t   *testing.T
	dir string
}

// newShell starts in a copy of the checkout, so that the real dist/ is left alone. The tools are put on its PATH.
func newShell(t *testing.T, tools ...string) shell {
	s := shell{t, t.TempDir()}
	testenv.Must(t, os.Mkdir(filepath.Join(s.dir, "path"), 0o755))
	for _, tool := range tools {
		testenv.Must(t, os.Symlink(testenv.Tool(t, tool), filepath.Join(s.dir, "path", tool)))
	}
	s.ok(`tar -C "$1" --exclude={node_modules,./.git,./.tools,./bin,./dist} -cf - . | tar -xf -`, testenv.Root())
	testenv.Must(t, os.WriteFile(filepath.Join(s.dir, "tools", "build.sh"), []byte(standInBuild), 0o755))
	return s
}

func (s shell) try(script string, args ...string) testenv.Result {
	s.t.Helper()
	const prelude = `set -euo pipefail; cd "$0"; unset VERSION REPOSITORY_URL KUBERNETES_SERVICE_HOST
		export KREW_ROOT=$PWD/krew KREW_NO_UPGRADE_CHECK=1 PATH=$PWD/path:$PWD/krew/bin:$PATH
		export KUBECONFIG=$PWD/kubeconfig KUBECACHEDIR=$PWD/cache
	`
	return testenv.Run(s.t, "", "bash", append([]string{"-c", prelude + script, s.dir}, args...)...)
}

func (s shell) ok(script string, args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.try(script, args...).OK(s.t))
}

func (s shell) want(script, want string) {
	s.t.Helper()
	if got := s.ok(script); got != want {
		s.t.Errorf("%s\ngot:\n%s\nwant:\n%s", script, got, want)
	}
}
