package apiserver_test

import (
	"net/http"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
)

type syncSink struct{ synced bool }

func (*syncSink) Put(kube.Kind, kube.Object) error { return nil }
func (s *syncSink) MarkSynced(kube.Kind)           { s.synced = true }

func TestAServerThatDoesNotServeDeviceTaintRulesHasNone(t *testing.T) {
	rules, slices := kube.KindOf[*resourcev1.DeviceTaintRule](), kube.KindOf[*resourcev1.ResourceSlice]()
	for _, c := range []struct {
		kind  kube.Kind
		code  int
		known bool
	}{{rules, http.StatusNotFound, true}, {rules, http.StatusForbidden, false}, {slices, http.StatusNotFound, false}} {
		server, sink, warned := &apiservertest.Server{}, &syncSink{}, false
		server.SetFault(apiservertest.Refuse(c.code, c.kind))
		client, err := apiserver.NewClient(server.Config(t))
		if err != nil {
			t.Fatal(err)
		}
		err = client.ReadOnce(t.Context(), []kube.Kind{c.kind}, apiserver.ReadOptions{}, sink, func(error) { warned = true })
		if err != nil || sink.synced != c.known || warned == c.known {
			t.Errorf("%s with %d: known %t, warned %t, error %v", c.kind.Name, c.code, sink.synced, warned, err)
		}
	}
}
