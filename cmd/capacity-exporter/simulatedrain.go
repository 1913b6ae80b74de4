package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

// disruptionFlags is those of simulate drain and simulate lose.
type disruptionFlags struct {
	scenarioFlags
	event                       disruption.Event
	nodes                       []string
	selector, pool, each, scale string
	force, deleteEmptyDirData   bool
}

func newDrainCommand(parent *kingpin.CmdClause, sources *sourceFlags) command {
	return newDisruptionCommand(parent, sources, disruption.Drain,
		"Show whether a drain of some nodes would finish with every pod running, and what would stop it.")
}

func newLoseCommand(parent *kingpin.CmdClause, sources *sourceFlags) command {
	return newDisruptionCommand(parent, sources, disruption.Lose,
		"Show whether every pod would run again if some nodes failed without notice.")
}

func newDisruptionCommand(
	parent *kingpin.CmdClause, sources *sourceFlags, event disruption.Event, help string,
) command {
	clause := parent.Command(string(event), help)
	f := &disruptionFlags{event: event}
	clause.Arg("node", "The nodes to take away, all at once.").StringsVar(&f.nodes)
	clause.Flag("nodes", "The nodes that match this label selector, instead of names.").
		PlaceHolder("SELECTOR").StringVar(&f.selector)
	clause.Flag("pool", "The nodes of this pool, instead of names.").PlaceHolder("NAME").StringVar(&f.pool)
	clause.Flag("each", "Try each zone, pool, node, or value of this node label, in turn.").
		PlaceHolder("LABEL").StringVar(&f.each)
	if event == disruption.Drain {
		clause.Flag("force", "As for kubectl drain: go on although some pods would not be replaced.").BoolVar(&f.force)
		clause.Flag("delete-emptydir-data", "As for kubectl drain: go on although some pods have an emptyDir.").
			BoolVar(&f.deleteEmptyDirData)
		clause.Flag("ignore-daemonsets",
			"Taken so that one set of flags serves both commands. DaemonSets' pods always stay.").
			Bool()
	} else {
		clause.Flag("scale", "Have the autoscaled workloads at max, or at a multiple of today's, such as 2x.").
			PlaceHolder("max|Nx").StringVar(&f.scale)
	}
	f.add(clause, sources, "List every node and pod, however many.")
	return command{clause: clause, run: f.run}
}

func (f *disruptionFlags) question() (disruption.Question, error) {
	q := disruption.Question{Event: f.event, Pool: f.pool, NoScaleUp: f.noScaleUp}
	for _, name := range f.nodes {
		// This is how kubectl get -o name writes it.
		q.Nodes = append(q.Nodes, strings.TrimPrefix(name, "node/"))
	}
	selector, err := labels.Parse(f.selector)
	switch {
	case err != nil:
		return q, fmt.Errorf("--nodes: %w", err)
	case !selector.Empty() && len(q.Nodes) > 0:
		return q, errors.New("give the nodes' names or --nodes SELECTOR, not both")
	case f.pool != "" && len(q.Nodes) > 0:
		return q, errors.New("give the nodes' names or --pool, not both")
	case !selector.Empty():
		q.Selector = selector
	case len(q.Nodes) == 0 && f.each+f.pool == "" && f.sources.nodeSelector == "": // -l is refused in words of its own
		return q, errors.New("say which nodes go: their names, --nodes SELECTOR, --pool NAME or --each LABEL")
	}
	if f.scale != "" {
		if q.Scale, err = parseScale(f.scale); err != nil {
			return q, err
		}
	}
	q.Add, err = f.parseAdditions()
	return q, err
}

func (f *disruptionFlags) run(ctx context.Context, env environment) error {
	env.markdown = f.output == markdownOutput
	question, err := f.question()
	if err != nil {
		return err
	}
	if f.force {
		f.sources.accept = append(f.sources.accept, finding.Acceptance{Code: finding.PodNotReplaced})
	}
	if f.deleteEmptyDirData {
		f.sources.accept = append(f.sources.accept, finding.Acceptance{Code: finding.EmptyDir})
	}
	var more kube.Purpose
	if question.Scale != 0 {
		more = peak.Purposes
	}
	view, err := f.sources.readToSimulate(ctx, env, more)
	if err != nil {
		return err
	}
	for _, name := range question.Nodes {
		command := "simulate " + string(f.event)
		forZone := command + " --nodes " + corev1.LabelTopologyZone + "=" + name
		if err := checkIsNoOtherThing(view, name, forZone, command+" --pool "+name); err != nil {
			return err
		}
	}
	if f.each != "" {
		return f.answerEach(ctx, env, view, question)
	}
	answer, err := placing(ctx, env, disruption.Ask, view, question)
	switch {
	case err != nil:
		return err
	case f.output == "json":
		err = data.WriteJSON(env.stdout, data.DisruptionOf(answer))
	default:
		err = env.writeDocument(answer.Origin, text.DisruptionDocument(answer, f.all))
	}
	return cmp.Or(err, exitFor(answer.Verdict))
}

func (f *disruptionFlags) answerEach(
	ctx context.Context, env environment, view *state.View, q disruption.Question,
) (err error) {
	var each *disruption.Each
	env.withProgress("trying each "+f.each, func(step func(done, total int)) {
		q.Progress = step
		each, err = disruption.AskEach(ctx, view, q, f.each)
	})
	switch {
	case err != nil:
		return err
	case f.output == "json":
		err = data.WriteJSON(env.stdout, data.DisruptionsOf(each))
	default:
		err = env.writeDocument(each.Origin, text.DisruptionsDocument(each, f.all))
	}
	return cmp.Or(err, exitFor(each.Verdict))
}
