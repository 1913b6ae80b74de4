package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/explain"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

func newExplainCommand(app *kingpin.Application, sources *sourceFlags) command {
	clause := app.Command("explain", "Say where a node's machine went, and why any figure is over 100%.")
	name := clause.Arg("node", "The node's name.").Required().String()
	return command{clause: clause, run: func(ctx context.Context, env environment) error {
		loaded, err := sources.loadOnce(ctx, env)
		if err != nil {
			return err
		}
		node, err := findNode(loaded.Books(), strings.TrimPrefix(*name, "node/"))
		if err != nil {
			return err
		}
		return explain.Write(env.stdout, explain.Node{NodeBooks: node, Pods: loaded.Ledger.Pods(node.Name), Example: loaded.Example}, terminal.StyleOf(env.stdout))
	}}
}

func (f *sourceFlags) loadOnce(ctx context.Context, env environment) (*load.Cluster, error) {
	s, err := f.open(env)
	if err != nil {
		return nil, err
	}
	return s.load(ctx)
}

func findNode(books *ledger.Books, name string) (*ledger.NodeBooks, error) {
	if node := books.Node(name); node != nil {
		return node, nil
	}
	var similar []string
	for _, node := range books.Nodes {
		if len(similar) < 5 && strings.Contains(node.Name, strings.ToLower(name)) {
			similar = append(similar, node.Name)
		}
	}
	if len(similar) == 0 {
		return nil, fmt.Errorf("there is no node %q; report lists the nodes", name)
	}
	return nil, fmt.Errorf("there is no node %q; did you mean %s?", name, strings.Join(similar, " or "))
}
