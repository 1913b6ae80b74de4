package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

const kubeletsOff = "off"

// sourceFlags says which cluster to read and how to keep its books. Every command that reads one shares them.
type sourceFlags struct {
	kubeconfig, context string
	files               []string
	demo                bool

	configFile, nodeSelector, provider string
	poolLabels                         []string
	maxStaleness                       time.Duration
	kubeletMode, kubeletCAFile         string
}

func addSourceFlags(app *kingpin.Application) *sourceFlags {
	f := &sourceFlags{}
	app.Flag("kubeconfig", "The kubeconfig to use. By default $KUBECONFIG, ~/.kube/config, or the pod's own credentials.").PlaceHolder("FILE").StringVar(&f.kubeconfig)
	app.Flag("context", "The kubeconfig's context to use.").PlaceHolder("NAME").StringVar(&f.context)
	app.Flag("from-file", "Read a kubectl dump or a snapshot instead of a cluster. Repeatable; - is stdin.").PlaceHolder("FILE").StringsVar(&f.files)
	app.Flag("demo", "Read the built-in example cluster.").BoolVar(&f.demo)
	app.Flag("config.file", "The optional YAML configuration.").PlaceHolder("FILE").StringVar(&f.configFile)
	app.Flag("node.selector", "Keep only the nodes that match this label selector.").Short('l').PlaceHolder("SELECTOR").StringVar(&f.nodeSelector)
	app.Flag("pool.label", "The node label that names its pool. Repeatable: the first that a node carries counts. By default, those of the managed providers and Karpenter.").PlaceHolder("KEY").StringsVar(&f.poolLabels)
	app.Flag("max-staleness", "How long a usage reading, or a lost source's last data, is still used.").Default("5m").DurationVar(&f.maxStaleness)
	app.Flag("reservation.provider", "Compare every node with this provider's policy instead of detecting it.").PlaceHolder("NAME").StringVar(&f.provider)
	app.Flag("kubelet.configz", "Read each kubelet's reservation: off, direct (needs nodes/configz) or proxy (needs nodes/proxy; for a terminal only).").
		Default(kubeletsOff).EnumVar(&f.kubeletMode, kubeletsOff, string(kubelet.Direct), string(kubelet.Proxy))
	app.Flag("kubelet.ca-file", "Authorities that sign kubelets' certificates, if the cluster's does not.").PlaceHolder("FILE").StringVar(&f.kubeletCAFile)
	return f
}

// open checks the flags and reads the configuration. It contacts nothing.
func (f *sourceFlags) open(env environment) (*source, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	s := &source{sourceFlags: f, env: env}
	var err error
	if s.selector, err = labels.Parse(f.nodeSelector); err != nil {
		return nil, fmt.Errorf("--node.selector: %w", err)
	}
	if f.provider != "" {
		if s.forcedProvider, err = reservation.ParseProvider(f.provider); err != nil {
			return nil, fmt.Errorf("--reservation.provider: %w", err)
		}
	}
	switch {
	case f.configFile != "":
		s.file = config.NewFile(f.configFile)
		s.config, err = s.file.Load()
	case f.demo:
		s.config = demo.Config()
	}
	return s, err
}

func (f *sourceFlags) isLive() bool { return !f.demo && len(f.files) == 0 }

func (f *sourceFlags) check() error {
	switch {
	case f.demo && len(f.files) > 0, !f.isLive() && f.kubeconfig+f.context != "":
		return errors.New("choose one source: a cluster (--kubeconfig, --context), --from-file or --demo")
	case !f.isLive() && f.kubeletMode != kubeletsOff:
		return errors.New("--kubelet.configz needs a live cluster; a snapshot taken with it holds the kubelets' settings")
	case f.kubeletCAFile != "" && f.kubeletMode != string(kubelet.Direct):
		return errors.New("--kubelet.ca-file needs --kubelet.configz=direct")
	case f.maxStaleness <= 0:
		return errors.New("--max-staleness must be above 0")
	}
	return checkLabelKeys("--pool.label", f.poolLabels)
}

func checkLabelKeys(flag string, keys []string) error {
	for _, key := range keys {
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			cause, _, _ := strings.Cut(faults[0], " (e.g.")
			return fmt.Errorf("%s: %q is not a label key: %s", flag, key, cause)
		}
	}
	return nil
}
