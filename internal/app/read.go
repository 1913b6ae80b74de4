package app

import (
	"context"
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/manifest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// Read reads a cluster once.
func Read(ctx context.Context, in Input, options Options) (*Cluster, error) {
	options = options.withDefaults()
	stateOptions := options.stateOptions()
	stateOptions.FromFile = len(in.Dumps) > 0
	cluster := &Cluster{options: options, state: state.New(stateOptions, options.Config.Config)}
	in.factsOf, in.needsOnlySums = cluster.state.FactsOf, cluster.state.NeedsOnlySums
	in.refused = func() { cluster.wasRefused = true }
	if err := in.read(ctx, cluster.state.Kinds(), options, cluster.state); err != nil {
		return nil, err
	}
	omissions, err := cluster.state.Finish()
	if err != nil {
		return nil, in.named(err)
	}
	if len(options.LossLabels) > 0 && !omissions.NodeSelector.Empty() {
		return nil, in.named(fmt.Errorf("was taken with -l %s, and --loss.label needs every node",
			omissions.NodeSelector))
	}
	cluster.warnOfIdle(in.Warn)
	cluster.warnOfNodeLabels(in.Warn)
	cluster.warnOfPrices(in.Warn)
	warnOfOmissions(omissions, options, in.Warn)
	newLossSimulator(cluster).round(ctx, func() {}, in.Warn)
	return cluster, nil
}

func warnOfOmissions(o state.Omissions, options Options, warn func(string)) {
	if o.StaleReadings > 0 {
		stale := terminal.Count(o.StaleReadings, "usage reading")
		warn(fmt.Sprintf("dropped %s older than --max-staleness (%s)", stale, options.MaxStaleness))
	}
	if o.RefusedReadings > 0 {
		warn(fmt.Sprintf("dropped %s: %v", terminal.Count(o.RefusedReadings, "usage reading"), o.Refusal))
	}
	if o.AutoscalerStatus != nil {
		warn(o.AutoscalerStatus.Error())
	}
	narrowed := !o.NodeSelector.Empty()
	switch {
	case o.Nodes == 0 && narrowed:
		warn(fmt.Sprintf("no node matches --node.selector=%s", o.NodeSelector))
	case o.Nodes > 0 && o.LacksPods:
		warn("there are nodes but no pods at all; a dump needs both: kubectl get nodes,pods -A -o json")
	}
	if o.PodsWithoutNode > 0 && !narrowed {
		warn(fmt.Sprintf("left out %s whose node is not among the nodes", terminal.Count(o.PodsWithoutNode, "pod")))
	}
}

func (c *Cluster) warnOfIdle(warn func(string)) {
	rules := c.options.Config.Idle
	if rules == nil || c.options.Purposes&kube.ForUsage == 0 {
		return
	}
	view := c.View()
	owners, hasOwners := rules.OwnerKind()
	switch report := c.idleReport(view.Idle); {
	case hasOwners && !view.Coverage(owners).HasObjects():
		warn("idle workloads are left out, for their owners (" + owners.QualifiedResource() + ") were not read")
	case report == nil:
		warn("idle workloads are left out, for there is no usage reading to tell the time by")
	case report.Fault != nil:
		warn(report.Fault.Error())
	}
}

// ReadManifest finds the workloads and policies in the input's files. The namespace is for those that name none.
func ReadManifest(ctx context.Context, in Input, namespace, defaultNamespace string) (*fit.Manifest, error) {
	builder := &manifest.Builder{Namespace: namespace, DefaultNamespace: defaultNamespace, Warn: in.Warn}
	in.OtherKind = manifest.OtherKind
	if err := in.read(ctx, manifest.Kinds(), Options{}, builder); err != nil {
		return nil, err
	}
	found, err := builder.Manifest()
	if err != nil {
		return nil, in.named(err)
	}
	return found, nil
}
