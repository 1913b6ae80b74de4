package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/cluster"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/dump"
	"github.com/capacity-exporter/capacity-exporter/internal/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// source is a cluster, dump or example that is ready to be read.
type source struct {
	*sourceFlags
	env            environment
	config         config.Config
	selector       labels.Selector
	forcedProvider reservation.Provider
	// file is where config came from, or nil.
	file *config.File
	// answersFit has it read what admission reads, even with no classes.
	answersFit bool
}

// sink takes a source's objects, and word of each kind that was read in full.
type sink interface {
	Add(object.Object) error
	Listed(object.Kind)
}

func (s *source) rules(c config.Config) ledger.Rules {
	return ledger.Rules{PoolLabels: s.poolLabels, Provider: s.forcedProvider, Pools: c.NodePools}
}

// load reads the books once.
func (s *source) load(ctx context.Context) (*load.Cluster, error) {
	loader := s.newLoader()
	if err := s.read(ctx, s.kinds(), loader); err != nil {
		return nil, err
	}
	return s.finish(loader)
}

func (s *source) loadOptions() load.Options {
	return load.Options{
		Rules: s.rules(s.config), NodeSelector: s.selector, MaxStaleness: s.maxStaleness, Warn: s.env.warn,
		ResourcePools: s.config.ResourcePools, Idle: s.config.Idle, Policies: s.answersFit,
	}
}

func (s *source) newLoader() *load.Loader { return load.New(s.loadOptions()) }

// kinds lists what a loader of this configuration needs.
func (s *source) kinds() []object.Kind { return s.loadOptions().Kinds() }

// trim cuts the owner of a workload down to the configured fields, and leaves any other object as it is.
func (s *source) trim(o object.Object) object.Object {
	if owner, ok := o.(*idle.Document); ok {
		return s.config.Idle.Owner.Trim(owner)
	}
	return o
}

func (s *source) finish(loader *load.Loader) (*load.Cluster, error) {
	var now time.Time
	if s.isLive() {
		now = time.Now()
	}
	loaded, err := loader.Finish(now)
	if err != nil {
		return nil, s.ofFiles(err)
	}
	if loaded.Example {
		s.env.say("note", "these figures are from an example cluster, not a real one")
	}
	return loaded, nil
}

// ofFiles names the files in an error about all of them.
func (s *source) ofFiles(err error) error {
	names := slices.Clone(s.files)
	if at := slices.Index(names, "-"); at >= 0 {
		names[at] = "standard input"
	}
	return fmt.Errorf("%s: %w", strings.Join(names, " with "), err)
}

// read hands every object of these kinds to a sink.
func (s *source) read(ctx context.Context, kinds []object.Kind, into sink) error {
	if s.demo {
		return readDemo(kinds, into)
	}
	progress := terminal.NewProgress(s.env.stderr)
	defer progress.Stop()
	warn := func(message string) { progress.Pause(func() { s.env.warn(message) }) }
	if s.isLive() {
		// A person is waiting, so the kubelets are read faster than in the background.
		client, kubelets, err := s.connect(kubelet.Options{PerSecond: 200, Concurrency: 64})
		if err != nil {
			return err
		}
		return client.Read(ctx, cluster.Listing{
			Kinds: kinds, NodeSelector: s.nodeSelector, Kubelets: kubelets,
			Visit: into.Add, Listed: into.Listed, Progress: progress.Set, Warn: warn,
		})
	}
	for _, path := range s.files {
		count := 0
		reader := dump.Reader{Kinds: kinds, Listed: into.Listed, Warn: warn, Visit: func(o object.Object) error {
			count++
			progress.Set(path, count)
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return into.Add(o)
		}}
		if err := reader.ReadFile(path, s.env.stdin); err != nil {
			return err
		}
	}
	return nil
}

func readDemo(kinds []object.Kind, into sink) error {
	for _, o := range demo.Objects() {
		if !slices.ContainsFunc(kinds, func(kind object.Kind) bool { return kind.Holds(o) }) {
			continue
		}
		if err := into.Add(o); err != nil {
			return err
		}
	}
	for _, kind := range kinds {
		if kind.Resource != "" {
			into.Listed(kind)
		}
	}
	return nil
}

// connect prepares the clients of a live cluster. The kubelets' is nil unless it was asked for.
func (s *source) connect(options kubelet.Options) (*cluster.Client, *kubelet.Reader, error) {
	credentials, err := cluster.LoadConfig(s.kubeconfig, s.context)
	if err != nil {
		return nil, nil, err
	}
	credentials.UserAgent = programName
	client, err := cluster.NewClient(credentials)
	if err != nil || s.kubeletMode == kubeletsOff {
		return client, nil, err
	}
	options.Mode, options.CAFile = kubelet.Mode(s.kubeletMode), s.kubeletCAFile
	kubelets, err := kubelet.NewReader(credentials, options)
	return client, kubelets, err
}
