// Package app turns options into sources that push into one state. The commands
// and package capacity both open a cluster here, so they cannot disagree.
package app

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver"
	"github.com/capacity-exporter/capacity-exporter/internal/source/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// The defaults of the options that have no useful zero.
const (
	DefaultMaxStaleness   = 5 * time.Minute
	DefaultWatchTimeout   = 30 * time.Second
	DefaultUsageInterval  = 30 * time.Second
	DefaultUsageTimeout   = 25 * time.Second
	DefaultReloadInterval = 10 * time.Second
)

// The ways to read kubelets.
const (
	KubeletsOff    = "off"
	KubeletsDirect = string(kubelet.Direct)
	KubeletsProxy  = string(kubelet.Proxy)
)

// Options says how to read a cluster, and what to keep of it. Its zero value keeps the sums of requests.
type Options struct {
	// Purposes, EveryPod, PoolLabels, Provider and MaxStaleness are as in state.Options.
	Purposes     kube.Purpose
	EveryPod     bool
	PoolLabels   []string
	Provider     reservation.Provider
	MaxStaleness time.Duration
	// GroupLabels are the node labels by which Snapshot sums nodes, and TeamLabel is as in state.Options.
	GroupLabels []string
	TeamLabel   string
	// LossLabels are the node labels whose values are each lost in a simulation. They need every node and pod.
	LossLabels []string
	// NodeSelector may be nil, for every node.
	NodeSelector labels.Selector

	Config Config
	// Reloadable says that WatchConfig will be called.
	Reloadable bool

	// KubeletConfigz and KubeletStats are each one of the ways above, and off if they are empty.
	KubeletConfigz, KubeletStats, KubeletCAFile string

	// The rest is for Watch, and is as in apiserver.FollowOptions.
	WatchTimeout, UsageInterval, UsageTimeout time.Duration
	// AfterPodPoll, if it is set, is called after each poll of the pods' usage.
	AfterPodPoll func()
	// EventPause is how long events may gather before they are read.
	EventPause time.Duration
	Log        *slog.Logger
}

func (o Options) withDefaults() Options {
	o.MaxStaleness = cmp.Or(o.MaxStaleness, DefaultMaxStaleness)
	o.WatchTimeout = cmp.Or(o.WatchTimeout, DefaultWatchTimeout)
	o.UsageInterval = cmp.Or(o.UsageInterval, DefaultUsageInterval)
	o.UsageTimeout = cmp.Or(o.UsageTimeout, DefaultUsageTimeout)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if len(o.LossLabels) > 0 {
		o.Purposes |= disruption.LossPurposes
	}
	if o.NodeSelector == nil {
		o.NodeSelector = labels.Everything()
	}
	return o
}

func (o Options) stateOptions() state.Options {
	return state.Options{
		Purposes: o.Purposes, EveryPod: o.EveryPod, Reloadable: o.Reloadable && o.Config.file != nil,
		NodeSelector: o.NodeSelector, PoolLabels: o.PoolLabels, Provider: o.Provider, MaxStaleness: o.MaxStaleness,
		TeamLabel: o.TeamLabel, Simulates: len(o.LossLabels) > 0,
	}
}

// kubeletReaders has a reader for each endpoint that is to be read, within its own limits.
func (o Options) kubeletReaders(credentials *rest.Config, configz, stats kubelet.Options) ([]*kubelet.Reader, error) {
	configz.Endpoint, configz.Mode = kubelet.Configz, kubelet.Mode(o.KubeletConfigz)
	stats.Endpoint, stats.Mode = kubelet.Stats, kubelet.Mode(o.KubeletStats)
	var readers []*kubelet.Reader
	for _, options := range []kubelet.Options{configz, stats} {
		if options.Mode == "" || options.Mode == KubeletsOff || o.Purposes&kube.ForUsage == 0 {
			continue
		}
		options.CAFile = o.KubeletCAFile
		reader, err := kubelet.NewReader(credentials, options)
		if err != nil {
			return nil, err
		}
		readers = append(readers, reader)
	}
	return readers, nil
}

// LoadKubeconfig finds credentials as kubectl does, or else the pod's own. Both arguments may be empty.
func LoadKubeconfig(path, context string) (*rest.Config, error) {
	return apiserver.LoadConfig(path, context)
}

// ContextNamespace is the namespace that kubectl would use without -n, or empty if the kubeconfig cannot be used.
func ContextNamespace(path, context string) string { return apiserver.ContextNamespace(path, context) }

// CurrentContext names the kubeconfig's current context. It is empty in a pod.
func CurrentContext(path string) string { return apiserver.CurrentContext(path) }

// Contexts names all the kubeconfig's contexts.
func Contexts(path string) ([]string, error) { return apiserver.Contexts(path) }

// CheckLabelKeys refuses a key that no label can have.
func CheckLabelKeys(keys []string) error {
	for _, key := range keys {
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			cause, _, _ := strings.Cut(faults[0], " (e.g.")
			return fmt.Errorf("%q is not a label key: %s", key, cause)
		}
	}
	return nil
}
