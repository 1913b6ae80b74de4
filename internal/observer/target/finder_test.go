package target

import (
	"testing"
	"testing/synctest"
	"time"

	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
)

func TestAStreamedListWithoutItsBookmarkFallsBackToPages(t *testing.T) {
	faults := apiservertest.BrokenStreams(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"ghost"}}`)
	faults["it is whole"] = nil
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &apiservertest.Server{}
				server.Put(fixture.Node("first", "", "", ""))
				server.SetFault(fault)
				client, err := coreclient.NewForConfig(server.Config(t))
				if err != nil {
					t.Fatal(err)
				}
				finder := NewFinder(t.Context(), client.RESTClient())
				found := func(name string) bool {
					_, fault := finder.Find(t.Context(), indicant.TargetRef{Kind: indicant.KindNode, Name: name})
					return fault == nil
				}
				found("first") // starts the informer
				time.Sleep(2 * time.Minute)
				server.Put(fixture.Node("second", "", "", ""))
				synctest.Wait()
				if !found("first") || !found("second") || found("ghost") {
					t.Errorf("first: %t, second: %t, ghost: %t", found("first"), found("second"), found("ghost"))
				}
			})
		})
	}
}
