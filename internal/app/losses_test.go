package app_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
)

const simulationUp = `exporter_source_up{source="loss_simulation"} `

// The test's clock starts at 946684800. Rounds begin 1, 3, 7, 15, 31 and 63 seconds later, and then each minute.
func TestTheLossSimulationReportsItsSuccessAndAge(t *testing.T) {
	const lastSuccess = `exporter_source_last_success_timestamp_seconds{source="loss_simulation"} `
	synctest.Test(t, func(t *testing.T) {
		server, zoned := &apiservertest.Server{}, node("a")
		zoned.Labels[corev1.LabelTopologyZone] = "x"
		server.Put(zoned)
		w := watch(t, server, app.Options{LossLabels: []string{corev1.LabelTopologyZone}}, "")
		w.want("before the first round", simulationUp+"0", "!"+lastSuccess)
		time.Sleep(70 * time.Second)
		w.want("after some", simulationUp+"1", lastSuccess+"946684863")

		server.Put(node("a"))
		time.Sleep(5 * time.Minute)
		w.want("with the label gone", simulationUp+"0", lastSuccess+"946684863", "!capacity_loss_unplaced_pods{")
		server.Put(zoned)
		time.Sleep(time.Minute)
		w.want("with it back", simulationUp+"1", `loss_unplaced_pods{label="topology.kubernetes.io/zone",value="x"} 0`)
	})
}

func TestTheLossSeriesFollowsTheCluster(t *testing.T) {
	const worstNode, none = `loss_unplaced_pods{label="kubernetes.io/hostname",value="a"} `, "!capacity_loss_unplaced_pods{"
	web := func(node string) *corev1.Pod {
		return fixture.OwnedBy("ReplicaSet", "web", fixture.Pod("shop/web-"+node, node, "cpu=2100m", ""))
	}
	synctest.Test(t, func(t *testing.T) {
		server := &apiservertest.Server{}
		server.Put(node("a"), node("b"), web("a"))
		w := watch(t, server, app.Options{LossLabels: []string{corev1.LabelHostname, "zon"}}, "")
		w.want("before the first round", none)
		time.Sleep(2 * time.Second)
		w.want("with an empty node", worstNode+"0")

		server.Put(web("b"))
		time.Sleep(time.Minute)
		w.want("with a pod on each", worstNode+"1", `!value="b"`, simulationUp+"0")

		server.SetFault(apiservertest.Refuse(http.StatusForbidden, kube.Pod))
		if got := strings.Count(w.log.String(), "--loss.label zon: there is no node label"); got != 1 {
			t.Errorf("the unknown label was logged %d times:\n%s", got, w.log)
		}
		time.Sleep(10 * time.Minute)
		w.want("without pods", none)
	})
}
