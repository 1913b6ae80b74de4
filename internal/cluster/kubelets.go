package cluster

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func targetOf(node *corev1.Node) kubelet.Target {
	status := &node.Status
	target := kubelet.Target{Name: node.Name, Port: status.DaemonEndpoints.KubeletEndpoint.Port}
	for _, preferred := range []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeInternalDNS, corev1.NodeHostName, corev1.NodeExternalIP} {
		for _, address := range status.Addresses {
			if target.Address == "" && address.Type == preferred {
				target.Address = address.Address
			}
		}
	}
	target.Revision = fmt.Sprint(node.UID, status.NodeInfo.BootID, status.NodeInfo.KubeletVersion)
	for _, list := range []corev1.ResourceList{status.Capacity, status.Allocatable} {
		target.Revision += fmt.Sprint(" ", list.Cpu(), list.Memory(), list.StorageEphemeral())
	}
	return target
}

// kubelets keeps the ledger's kubelet settings in step with its nodes.
type kubelets struct {
	watcher      *kubelet.Watcher
	ledger       *ledger.Ledger
	source       *health.Source
	log          *slog.Logger
	maxStaleness time.Duration

	mu      sync.Mutex
	tracked map[string]*trackedKubelet
	// answering counts the kubelets whose last read succeeded.
	answering int
}

type trackedKubelet struct {
	revision     string
	answering    bool
	failingSince time.Time
}

func newKubelets(options Options, books *ledger.Ledger) *kubelets {
	k := &kubelets{
		ledger: books, source: health.NewSource(health.KubeletConfigz, options.Log), log: options.Log,
		maxStaleness: options.MaxStaleness, tracked: map[string]*trackedKubelet{},
	}
	k.watcher = kubelet.NewWatcher(options.Kubelets, k.deliver)
	return k
}

func (k *kubelets) track(target kubelet.Target) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known := k.tracked[target.Name]; known == nil || known.revision != target.Revision {
		k.drop(target.Name)
		k.tracked[target.Name] = &trackedKubelet{revision: target.Revision}
	}
	k.watcher.Track(target)
}

// forget stops reading the kubelets of the nodes that are gone.
func (k *kubelets) forget(gone func(name string) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.tracked {
		if gone(name) {
			k.drop(name)
			k.watcher.Forget(name)
		}
	}
}

func (k *kubelets) drop(name string) {
	if known := k.tracked[name]; known != nil {
		k.setAnswering(known, false)
		k.ledger.SetKubelet(name, nil)
		delete(k.tracked, name)
	}
}

func (k *kubelets) setAnswering(known *trackedKubelet, answering bool) {
	switch {
	case answering && !known.answering:
		k.answering++
	case !answering && known.answering:
		k.answering--
	}
	known.answering = answering
}

func (k *kubelets) deliver(result kubelet.Result) {
	k.mu.Lock()
	defer k.mu.Unlock()
	known := k.tracked[result.Name]
	if known == nil || known.revision != result.Revision {
		return
	}
	k.setAnswering(known, result.Err == nil)
	if result.Err == nil {
		known.failingSince = time.Time{}
		k.ledger.SetKubelet(result.Name, result.Settings)
		k.source.Succeed()
		return
	}
	first := known.failingSince.IsZero()
	if first {
		known.failingSince = time.Now()
	}
	if time.Since(known.failingSince) >= k.maxStaleness {
		k.ledger.SetKubelet(result.Name, nil)
	}
	switch {
	case k.answering > 0 && first:
		k.log.Warn("Cannot read a kubelet's settings; retrying", "node", result.Name, "err", result.Err)
	// One line stands for all of them, for the cause is most likely shared.
	case k.answering == 0 && k.source.Status().Err == nil:
		k.source.Fail(result.Err)
	}
}
