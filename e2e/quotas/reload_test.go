//go:build e2e

package quotas

import (
	"strings"
	"syscall"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const reloaded = "exporter_config_last_reload_successful"

func oneClass(cpu string) string {
	return "version: 1\nclasses:\n- {name: a, memory: 1Gi, cpu: " + cpu + "}\n"
}

func TestReload(t *testing.T) {
	plane := testenv.StartControlPlane(t)
	plane.CreateNodes(t, fixture.Node("n", "agentpool=p", "cpu=8 memory=32Gi pods=110", ""))
	account := deployedAccount(t, plane)
	for name, interval := range map[string]string{"on change": "200ms", "on SIGHUP": "0"} {
		t.Run(name, func(t *testing.T) {
			e := serve(t, account, "version: 1", "--config.reload-interval="+interval)
			change := func(configuration string) {
				if e.configure(t, configuration); interval == "0" {
					e.Signal(syscall.SIGHUP)
				}
			}
			e.until(t, series{reloaded: 1}, "class_", sourceUp("limit_ranges"))

			change(oneClass("2") + "nodePools: [{name: p, autoscaled: true}]\nidle: {selector: app}")
			good := series{reloaded: 1, fits("default", "a"): 4, `pool_info{autoscaled="true",pool="p"}`: 1, sourceUp("limit_ranges"): 1, sourceUp("idle_pods"): 1}
			e.until(t, good)

			change(oneClass("two"))
			good[reloaded] = 0
			e.until(t, good)

			change(oneClass("4"))
			e.until(t, series{reloaded: 1, fits("default", "a"): 2, `pool_info{autoscaled="unknown",pool="p"}`: 1}, "idle_", sourceUp("idle_pods"))
			if log := e.Output(); !strings.Contains(log, "config.yaml: line 3: classes[0].cpu") {
				t.Errorf("the log lacks the cause:\n%s", log)
			}
		})
	}

	t.Run("a class whose quota cannot be read has no count", func(t *testing.T) {
		e := serve(t, account, teamPools, "--max-staleness=1s", "--web.enable-fit")
		e.until(t, series{fits("team", "a"): 2})
		plane.Kubectl(t, "patch", "clusterrole", "capacity-exporter", "--type=json", "-p", `[{"op": "replace", "path": "/rules/0/resources", "value": ["nodes", "pods"]}]`)
		e.until(t, series{sourceUp("quotas"): 0, fits("shared", "any"): 8}, fits("team", "a"), enforced)
		answer, err := testenv.Get(e.url + "/api/v1/fit?class=team/a")
		if err != nil || !strings.Contains(answer, `"upperBound": true`) || !strings.Contains(answer, "resourcequotas, which were not read") {
			t.Errorf("%v: %s", err, answer)
		}
	})
}
