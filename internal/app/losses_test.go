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
		w.want("with a pod on each", worstNode+"1", `!value="b"`)

		server.SetFault(apiservertest.Refuse(http.StatusForbidden, kube.Pod))
		if got := strings.Count(w.log.String(), "--loss.label zon: there is no node label"); got != 1 {
			t.Errorf("the unknown label was logged %d times:\n%s", got, w.log)
		}
		time.Sleep(10 * time.Minute)
		w.want("without pods", none)
	})
}
