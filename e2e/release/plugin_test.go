//go:build e2e

package release_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// The archive is of this platform's ordinary build, packaged as in a checkout with no tag.
func TestThePluginThatKrewInstalls(t *testing.T) {
	t.Parallel()
	s := newShell(t, "krew", "kubectl")
	s.ok(`EXPORTER=$1 tools/dist.sh "$2"; krew install --manifest dist/capacity-exporter.yaml --archive dist/*.tar.gz`,
		testenv.Build(t, "capacity-exporter"), runtime.GOOS+"/"+runtime.GOARCH)
	for name, check := range map[string]func(*testing.T, shell){
		"shows help under its own name": checkHelp,
		"is completed":                  checkCompletion,
		"sees what kubectl sees":        checkAgainstKubectl,
	} {
		t.Run(name, func(t *testing.T) { check(t, shell{t, s.dir}) })
	}
}

func checkHelp(t *testing.T, s shell) {
	for args, usage := range map[string]string{"": "[<flags>] <command>", "--context any": "[<flags>] <command>", "fit -h": "fit"} {
		if got := s.ok("kubectl capacity-exporter " + args); !strings.HasPrefix(got, "usage: kubectl capacity-exporter "+usage) {
			t.Errorf("with %q it printed:\n%s", args, got)
		}
	}
	// No version was stamped, as with "go install", so it shows the one that Go recorded.
	recorded := s.ok(`go version -m krew/bin/kubectl-capacity_exporter | awk '$1 == "mod" { print $3 }'`)
	version := s.ok("kubectl capacity-exporter version")
	if !strings.HasPrefix(version, "capacity-exporter, version "+recorded+" (") {
		t.Errorf("it does not show %s: %s", recorded, version)
	}
	s.want("kubectl capacity-exporter --version", version)
}

func checkCompletion(t *testing.T, s shell) {
	// The link is made with the very line that the plugin prints.
	_, link, _ := strings.Cut(s.try("kubectl capacity-exporter completion bash").Stderr, "\n")
	s.ok(`cd path; ln -s ../krew/bin/kubectl-capacity_exporter capacity-exporter; ` + link)
	const pressTab = `set +eu; source <(capacity-exporter completion bash)
		COMP_WORDS=(capacity-exporter "$@") COMP_CWORD=$#
		$(complete -p capacity-exporter | sed 's/.* -F \([^ ]*\).*/\1/'); echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{
		"": "report", "expl": "explain", "--kube": "--kubeconfig", "fit --all-na": "--all-namespaces",
		"report --output ": "csv", "completion ": "zsh",
	} {
		for asker, script := range map[string]string{"bash": pressTab, "kubectl": `kubectl __complete capacity-exporter "$@"`} {
			if got := s.ok(script, strings.Split(typed, " ")...); !slices.Contains(strings.Fields(got), want) {
				t.Errorf("after %q, %s offers %q, without %s", typed, asker, got, want)
			}
		}
	}
}

func checkAgainstKubectl(t *testing.T, s shell) {
	cluster := testenv.StartControlPlane(t)
	node := fixture.Node("n", "", "cpu=8 memory=16Gi pods=110", "")
	cluster.CreateNodes(t, node)
	for _, namespace := range []string{"default", "lab", "shop"} {
		cluster.CreatePods(t, fixture.Pod(namespace+"/pod-of-"+namespace, node.Name, "cpu=1", ""))
	}
	s.ok(`cp "$1" kubeconfig
		kubectl config set-context bare --cluster test --user test
		kubectl config set-context --current --namespace shop
		kubectl create clusterrole reader --verb list --resource nodes,pods
		kubectl create clusterrolebinding readers --clusterrole reader --group readers`, cluster.Kubeconfig)

	const podNames = ` | grep -o 'pod-of-[a-z]*' | sort -u`
	for _, flags := range []string{"", "--context bare", "-n lab", "-A", "-A -n lab", "-A --as someone --as-group readers"} {
		s.want("kubectl capacity-exporter report --by pod -o csv "+flags+podNames, s.ok("kubectl get pods "+flags+podNames))
	}
	const refusal = `User "someone" cannot list resource`
	for _, command := range []string{"get nodes", "capacity-exporter report"} {
		if got := s.try("kubectl " + command + " --as someone"); got.ExitCode == 0 || !strings.Contains(got.Stderr, refusal) {
			t.Errorf("kubectl %s was not refused: %+v", command, got)
		}
	}
}
