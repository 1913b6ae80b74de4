package apiserver_test

import (
	"net/http"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
)

type syncSink struct{ synced bool }

func (*syncSink) Put(kube.Kind, kube.Object) error { return nil }
func (s *syncSink) MarkSynced(kube.Kind)           { s.synced = true }

func TestAKindThatMostServersLackIsNoFault(t *testing.T) {
	rules, slices := kube.KindOf[*resourcev1.DeviceTaintRule](), kube.KindOf[*resourcev1.ResourceSlice]()
	for _, c := range []struct {
		kind         kube.Kind
		code         int
		known, warns bool
	}{
		{rules, http.StatusNotFound, true, false},
		{rules, http.StatusForbidden, false, true},
		{slices, http.StatusNotFound, false, false},
		{kube.Karpenter, http.StatusNotFound, true, false},
		{kube.Karpenter, http.StatusForbidden, false, false},
		{kube.ClusterAutoscaler, http.StatusForbidden, false, false},
		{kube.ClusterAutoscaler, http.StatusInternalServerError, false, true},
	} {
		server, sink, warned := &apiservertest.Server{}, &syncSink{}, false
		server.SetFault(apiservertest.Refuse(c.code, c.kind))
		client, err := apiserver.NewClient(server.Config(t))
		if err != nil {
			t.Fatal(err)
		}
		err = client.ReadOnce(t.Context(), []kube.Kind{c.kind}, apiserver.ReadOptions{}, sink, func(error) { warned = true })
		if err != nil || sink.synced != c.known || warned != c.warns {
			t.Errorf("%s with %d: known %t, warned %t, error %v", c.kind.Name, c.code, sink.synced, warned, err)
		}
	}
}

func TestForbiddenKindsShareOneWarning(t *testing.T) {
	kinds := kube.Kinds(kube.ForDevices)
	server := &apiservertest.Server{}
	server.SetFault(apiservertest.Refuse(http.StatusForbidden, kinds...))
	client, err := apiserver.NewClient(server.Config(t))
	if err != nil {
		t.Fatal(err)
	}
	var warnings []string
	err = client.ReadOnce(t.Context(), kinds, apiserver.ReadOptions{}, &syncSink{}, func(err error) { warnings = append(warnings, err.Error()) })
	const want = "not allowed to list resourceslices.resource.k8s.io, resourceclaims.resource.k8s.io: grant"
	if err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], want) {
		t.Errorf("got the warnings %q and the error %v", warnings, err)
	}
}
