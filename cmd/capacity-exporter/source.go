package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// sourceFlags says which cluster to read, and by which rules. Every command that reads one shares them.
type sourceFlags struct {
	kubeconfig string
	// contexts has several only for check, which reads each with flags of its own.
	contexts    []string
	impersonate rest.ImpersonationConfig
	files       []string
	demo        bool
	name        string

	configFile, nodeSelector, provider string
	poolLabels                         []string
	groupLabels                        []string
	teamLabel                          string
	accept                             acceptFlag
	maxStaleness                       time.Duration
	configz, stats, kubeletCAFile      string
}

func addSourceFlags(cli *kingpin.Application) *sourceFlags {
	f := &sourceFlags{}
	cli.Flag("kubeconfig", "The kubeconfig to use. "+
		"By default $KUBECONFIG, ~/.kube/config, or the pod's own credentials.").
		PlaceHolder("FILE").
		StringVar(&f.kubeconfig)
	cli.Flag("context", "The kubeconfig's context to use. Repeatable for check.").
		PlaceHolder("NAME").StringsVar(&f.contexts)
	cli.Flag("as", "The user or service account to impersonate.").
		PlaceHolder("USER").StringVar(&f.impersonate.UserName)
	cli.Flag("as-group", "With --as: a group to impersonate. Repeatable.").
		PlaceHolder("GROUP").StringsVar(&f.impersonate.Groups)
	cli.Flag("from-file", "Read a snapshot, kubectl's output or a directory of it. Repeatable; - is stdin.").
		PlaceHolder("FILE").StringsVar(&f.files)
	cli.Flag("demo", "Read the built-in example cluster.").
		BoolVar(&f.demo)
	cli.Flag("cluster.name", "What the page and report -o html call the cluster. By default, its context or file.").
		PlaceHolder("NAME").StringVar(&f.name)
	cli.Flag("config.file", "The optional YAML file of node pools, prices, classes and idle workloads.").
		PlaceHolder("FILE").StringVar(&f.configFile)
	cli.Flag("node.selector", "Keep only the nodes that match this label selector.").
		Short('l').PlaceHolder("SELECTOR").StringVar(&f.nodeSelector)
	cli.Flag("pool.label", "The label that names a node's pool. Repeatable; the first that a node has is used. "+
		"By default, those of the managed providers and Karpenter.").
		PlaceHolder("KEY").StringsVar(&f.poolLabels)
	cli.Flag("group.label", "Also export totals by this node label, such as the zone. Repeatable.").
		PlaceHolder("KEY").StringsVar(&f.groupLabels)
	cli.Flag("team.label", "The label of each pod, or else of its namespace, that names its team. "+
		"serve exports totals by it.").
		PlaceHolder("KEY").StringVar(&f.teamLabel)
	cli.Flag("max-staleness", "How long to keep using objects and usage that cannot be refreshed.").
		Default(flagDefault(app.DefaultMaxStaleness)).DurationVar(&f.maxStaleness)
	cli.Flag("reservation.provider", "Compare every node with this provider's policy instead of detecting it.").
		PlaceHolder("NAME").StringVar(&f.provider)
	cli.Flag("kubelet.configz", "Read each kubelet's reservation and thresholds: off, direct (needs nodes/configz) "+
		"or proxy (needs nodes/proxy; for a terminal only).").
		Default(app.KubeletsOff).EnumVar(&f.configz, app.KubeletsOff, app.KubeletsDirect, app.KubeletsProxy)
	cli.Flag("kubelet.stats", "Read each kubelet's own figures for memory, disk, inodes and PIDs: off, "+
		"direct (needs nodes/stats) or proxy (needs nodes/proxy; for a terminal only).").
		Default(app.KubeletsOff).EnumVar(&f.stats, app.KubeletsOff, app.KubeletsDirect, app.KubeletsProxy)
	cli.Flag("kubelet.ca-file", "The CA bundle for kubelets' certificates, if the cluster's CA does not sign them.").
		PlaceHolder("FILE").StringVar(&f.kubeletCAFile)
	return f
}

// flagDefault writes a duration as people do: 5m, not 5m0s.
func flagDefault(d time.Duration) string { return model.Duration(d).String() }

func (f *sourceFlags) context() string { return cmp.Or(f.contexts...) }

func (f *sourceFlags) isLive() bool { return !f.demo && len(f.files) == 0 }

// options checks the flags and reads the configuration. It contacts nothing.
func (f *sourceFlags) options() (app.Options, error) {
	options := app.Options{
		PoolLabels:     f.poolLabels,
		GroupLabels:    slices.Compact(slices.Sorted(slices.Values(f.groupLabels))),
		TeamLabel:      f.teamLabel,
		MaxStaleness:   f.maxStaleness,
		KubeletConfigz: f.configz,
		KubeletStats:   f.stats,
		KubeletCAFile:  f.kubeletCAFile,
	}
	err := f.check()
	if err != nil {
		return options, err
	}
	if options.NodeSelector, err = labels.Parse(f.nodeSelector); err != nil {
		return options, fmt.Errorf("--node.selector: %w", err)
	}
	if f.provider != "" {
		if options.Provider, err = reservation.ParseProvider(f.provider); err != nil {
			return options, fmt.Errorf("--reservation.provider: %w", err)
		}
	}
	switch {
	case f.configFile != "":
		options.Config, err = app.LoadConfig(f.configFile)
	case f.demo:
		options.Config, err = app.ExampleConfig()
	}
	options.Config.Accept = append(options.Config.Accept, f.accept...)
	return options, err
}

func (f *sourceFlags) check() error {
	switch {
	case f.demo && len(f.files) > 0, !f.isLive() && f.kubeconfig+f.context() != "":
		return errors.New("choose one source: a cluster (--kubeconfig, --context), --from-file or --demo")
	case len(f.contexts) > 1:
		return errors.New("only check reads several clusters: give one --context")
	case f.impersonate.UserName == "" && len(f.impersonate.Groups) > 0:
		return errors.New("--as-group needs --as")
	case f.impersonate.UserName != "" && !f.isLive():
		return errors.New("--as needs a live cluster")
	case f.kubeletCAFile != "" && f.configz != app.KubeletsDirect && f.stats != app.KubeletsDirect:
		return errors.New("--kubelet.ca-file needs --kubelet.configz=direct or --kubelet.stats=direct")
	case f.maxStaleness <= 0:
		return errors.New("--max-staleness must be above 0")
	}
	var teamLabels []string
	if f.teamLabel != "" {
		teamLabels = []string{f.teamLabel}
	}
	return cmp.Or(
		f.checkKubeletMode("--kubelet.configz", f.configz),
		f.checkKubeletMode("--kubelet.stats", f.stats),
		checkLabelKeys("--pool.label", f.poolLabels),
		checkLabelKeys("--group.label", f.groupLabels),
		checkLabelKeys("--team.label", teamLabels),
	)
}

func (f *sourceFlags) checkKubeletMode(flag, mode string) error {
	switch {
	case f.impersonate.UserName != "" && mode == app.KubeletsDirect:
		return fmt.Errorf("kubelets ignore --as, and would be read with your own rights; use %s=proxy", flag)
	case !f.isLive() && mode != app.KubeletsOff:
		return fmt.Errorf("%s needs a live cluster; a snapshot taken with it holds the kubelets' answers", flag)
	}
	return nil
}

func checkLabelKeys(flag string, keys []string) error {
	if err := app.CheckLabelKeys(keys); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

func (f *sourceFlags) credentials() (*rest.Config, error) {
	credentials, err := app.LoadKubeconfig(f.kubeconfig, f.context())
	if err != nil {
		return nil, err
	}
	credentials.UserAgent = programName
	if f.impersonate.UserName != "" {
		credentials.Impersonate = f.impersonate
	}
	return credentials, nil
}

// withInput hands read the cluster that the flags name, and shows its progress and warnings meanwhile.
func (f *sourceFlags) withInput(env environment, read func(app.Input) error) (err error) {
	progress := terminal.NewProgress(env.stderr)
	defer progress.Stop()
	input := app.Input{
		Dumps: app.DumpsAt(f.files, env.stdin), Progress: progress.Set,
		Warn: func(message string) { progress.Pause(func() { env.warn(message) }) },
	}
	if f.demo {
		input.Objects = app.ExampleObjects()
	}
	if f.isLive() {
		if input.Credentials, err = f.credentials(); err != nil {
			return err
		}
	}
	return read(input)
}

// read reads the cluster once.
func (f *sourceFlags) read(ctx context.Context, env environment, options app.Options) (*app.Cluster, error) {
	var cluster *app.Cluster
	err := f.withInput(env, func(input app.Input) (err error) {
		cluster, err = app.Read(ctx, input, options)
		return err
	})
	*env.owesExampleNote = err == nil && cluster.View().Example
	return cluster, err
}
