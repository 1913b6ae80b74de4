//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// etcd writes objects where the API server stores them. Its own writes would take most of the machine.
type etcd string

// etcdOperation is one step of a transaction, in etcd's JSON.
type etcdOperation struct {
	Put    *etcdEntry `json:"requestPut,omitempty"`
	Delete *etcdEntry `json:"requestDeleteRange,omitempty"`
}

type etcdEntry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

func operationOf(change watch.EventType, kind kube.Kind, object kube.Object) etcdOperation {
	resource := kind.Resource
	if kind.Is(kube.Node) {
		resource = "minions"
	}
	key := []byte(path.Join("/registry", resource, object.GetNamespace(), object.GetName()))
	if change == watch.Deleted {
		return etcdOperation{Delete: &etcdEntry{Key: key}}
	}
	object.SetResourceVersion("")
	value := envelope(kind.APIVersion, kind.Name, marshal(object.(message)))
	return etcdOperation{Put: &etcdEntry{Key: key, Value: value}}
}

func (e etcd) apply(change watch.EventType, kind kube.Kind, object kube.Object) error {
	return e.commit([]etcdOperation{operationOf(change, kind, object)})
}

func (e etcd) putAll(kind kube.Kind, objects []kube.Object) error {
	const batchSize = 100 // etcd takes 128 operations and 1.5 MiB at once
	for batch := range slices.Chunk(objects, batchSize) {
		put := func(i int) etcdOperation { return operationOf(watch.Added, kind, batch[i]) }
		if err := e.commit(first(len(batch), put)); err != nil {
			return err
		}
	}
	return nil
}

func (e etcd) commit(operations []etcdOperation) error {
	request, err := json.Marshal(map[string][]etcdOperation{"success": operations})
	if err != nil {
		return err
	}
	response, err := http.Post(string(e)+"/v3/kv/txn", "application/json", bytes.NewReader(request))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answers %s: %s", response.Status, answer)
	}
	return err
}
