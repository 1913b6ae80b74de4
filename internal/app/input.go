package app

import (
	"context"
	"fmt"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/source/dump"
	"github.com/capacity-exporter/capacity-exporter/internal/source/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// Input is a cluster that is read once. Exactly one of Credentials, Dumps and Objects is set.
type Input struct {
	Credentials *rest.Config
	Dumps       []Dump
	Objects     []kube.Object

	// OtherKind, if it is set, can ask for the objects in Dumps that would be skipped: see dump.Reader.
	OtherKind func(apiVersion, kind string) (kube.Kind, bool)

	// Warn is told of what does not stop the reading, but makes the figures less complete.
	Warn func(message string)
	// Progress, if it is set, is told what is being read and how many objects have arrived.
	Progress func(what string, count int)

	// These are set while the sink is a state, which takes reduced objects.
	factsOf       kube.FactsFunc
	needsOnlySums func() bool
	// refused, if it is set, is called when the server serves a kind and would not give it.
	refused func()
}

// ExampleObjects is the example cluster.
func ExampleObjects() []kube.Object { return demo.Objects() }

// Dump is a file or a directory of Kubernetes objects.
type Dump = dump.Input

// DumpsAt names files by their paths, of which "-" is stdin.
func DumpsAt(paths []string, stdin io.Reader) []Dump {
	var dumps []Dump
	for _, path := range paths {
		if path == "-" {
			dumps = append(dumps, Dump{Name: "standard input", Reader: stdin})
		} else {
			dumps = append(dumps, Dump{Name: path})
		}
	}
	return dumps
}

// read pushes every object of these kinds into a sink.
func (in Input) read(ctx context.Context, kinds []kube.Kind, options Options, sink source.Sink) error {
	switch {
	case in.Objects != nil:
		return source.PutAll(sink, kinds, in.Objects)
	case in.Credentials != nil:
		return in.readCluster(ctx, kinds, options, sink)
	}
	counted := &progressSink{Sink: sink, ctx: ctx, report: in.Progress}
	reader := dump.Reader{
		Kinds: kinds, OtherKind: in.OtherKind, Sink: counted, Warn: in.Warn,
		FactsOf: in.factsOf, NeedsOnlySums: in.needsOnlySums,
		Starting: func(name string) { counted.what, counted.count = name, 0 },
	}
	return reader.ReadAll(in.Dumps)
}

func (in Input) readCluster(ctx context.Context, kinds []kube.Kind, options Options, sink source.Sink) error {
	client, err := apiserver.NewClient(in.Credentials)
	if err != nil {
		return err
	}
	// A person is waiting, so the kubelets are read faster than in the background.
	limits := kubelet.Options{PerSecond: 200, Concurrency: 64}
	readers, err := options.kubeletReaders(in.Credentials, limits, limits)
	if err != nil {
		return err
	}
	nodes := &kubelet.Once{Sink: &progressSink{Sink: sink, ctx: ctx, what: "the cluster", report: in.Progress}}
	warned := map[string]bool{}
	what := apiserver.ReadOptions{
		NodeSelector: options.NodeSelector.String(), FactsOf: in.factsOf, NeedsOnlySums: in.needsOnlySums,
		FinishedPods: options.Purposes&kube.ForAdvice != 0,
	}
	err = client.ReadOnce(ctx, kinds, what, nodes, func(cause error) {
		if in.refused != nil && !apierrors.IsNotFound(cause) {
			in.refused()
		}
		// Both kinds of metrics fail for the same cause.
		if message := cause.Error(); !warned[message] {
			warned[message] = true
			in.Warn(message)
		}
	})
	if err != nil {
		return err
	}
	for _, reader := range readers {
		failures, err := nodes.Read(ctx, reader)
		if err != nil {
			return err
		}
		if len(failures) > 0 {
			unread := terminal.Count(len(failures), "node")
			in.Warn(fmt.Sprintf("no kubelet %s for %s: %v", reader.Subject(), unread, failures[0]))
		}
	}
	return nil
}

// named puts the names of the files before an error about all of them.
func (in Input) named(err error) error {
	var names []string
	for _, file := range in.Dumps {
		names = append(names, file.Name)
	}
	return fmt.Errorf("%s: %w", strings.Join(names, " with "), err)
}

// progressSink counts the objects that pass, and ends the reading when its context does.
type progressSink struct {
	source.Sink
	ctx    context.Context
	what   string
	count  int
	report func(what string, count int)
}

func (p *progressSink) Put(kind kube.Kind, object kube.Object) error {
	if err := context.Cause(p.ctx); err != nil {
		return err
	}
	p.count++
	if p.report != nil {
		p.report(p.what, p.count)
	}
	return p.Sink.Put(kind, object)
}
