package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const (
	exitTooFew     exitCode = 1
	exitCannotTell exitCode = 3
)

type fitFlags struct {
	sources   *sourceFlags
	params    fit.Params
	manifests []string
	output    string
	allNodes  bool

	allNamespaces, upgrade, isUpgradeGiven bool
}

func newFitCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("fit", "Show how many more of a pod fit, where, and why not elsewhere.")
	f := &fitFlags{sources: sources}
	p := &f.params
	clause.Flag("cpu", "The pod's cpu request, such as 500m.").
		PlaceHolder("QUANTITY").StringVar(&p.CPU)
	clause.Flag("memory", "The pod's memory request, such as 2Gi.").
		PlaceHolder("QUANTITY").StringVar(&p.Memory)
	clause.Flag("resource", "Another request, such as nvidia.com/gpu=1. Repeatable.").
		PlaceHolder("NAME=QUANTITY").StringsVar(&p.Resources)
	clause.Flag("toleration", "With --cpu or --memory: a taint that the pod tolerates. Repeatable.").
		PlaceHolder("KEY[=VALUE][:EFFECT]").StringsVar(&p.Tolerations)
	clause.Flag("priority-class", "With --cpu or --memory: the pod's PriorityClass.").
		PlaceHolder("NAME").StringVar(&p.PriorityClass)
	clause.Flag("pool", "With --cpu or --memory: the only node pool that the pod may use.").
		PlaceHolder("NAME").StringVar(&p.Pool)
	clause.Flag("filename", "A manifest, whose workloads are placed together. Repeatable; - is stdin.").
		Short('f').PlaceHolder("FILE").StringsVar(&f.manifests)
	clause.Flag("upgrade", "With -f: replace the workloads that already run, and say whether the rollout can finish. "+
		"That is the default, and --no-upgrade counts them as second copies.").
		IsSetByUser(&f.isUpgradeGiven).BoolVar(&f.upgrade)
	clause.Flag("pod", "A Pending pod.").
		PlaceHolder("NAMESPACE/NAME").StringVar(&p.Pod)
	clause.Flag("pending", "Every pod that waits for a node or, with -n, those of one namespace.").
		BoolVar(&p.Pending)
	clause.Flag("class", "A class from the configuration.").
		PlaceHolder("POOL/CLASS").StringVar(&p.Class)
	clause.Flag("user", "List the classes that this user may start now.").
		PlaceHolder("NAME").StringVar(&p.User)
	clause.Flag("replicas", "How many are wanted. By default 1, or the workload's own count.").
		PlaceHolder("N").StringVar(&p.Replicas)
	clause.Flag("namespace", "The namespace of a pod that names none. "+
		`By default "default" or, for the kubectl plugin, its context's.`).
		Short('n').PlaceHolder("NAME").StringVar(&p.Namespace)
	addAllNamespacesFlag(clause, &f.allNamespaces)
	addNoScaleUpFlag(clause, &p.NoScaleUp)
	sources.addAcceptFlag(clause)
	clause.Flag("all-nodes", "List every node of a large cluster.").
		BoolVar(&f.allNodes)
	addOutputFlag(clause, &f.output)
	return command{clause: clause, run: f.run}
}

func (f *fitFlags) run(ctx context.Context, env environment) error {
	env.markdown = f.output == markdownOutput
	options, err := f.sources.options()
	if err != nil {
		return err
	}
	question, err := f.question(ctx, env, options.Config)
	if err != nil {
		return inFlagTerms(err)
	}
	options.Purposes, options.EveryPod = kube.ForAdmission|kube.ForManifests, true
	if len(f.manifests) > 0 {
		options.Purposes |= kube.ForContainers
	}
	cluster, err := f.sources.read(ctx, env, options)
	if err != nil {
		return err
	}
	view := cluster.View()
	verdict, err := f.answer(ctx, env, view, question)
	if err != nil {
		return inFlagTerms(err)
	}
	return exitFor(verdict)
}

func (f *fitFlags) question(ctx context.Context, env environment, configuration app.Config) (*fit.Question, error) {
	if slices.Contains(f.manifests, "-") && slices.Contains(f.sources.files, "-") {
		return nil, errors.New("-f and --from-file cannot both read standard input")
	}
	if f.allNamespaces && !f.params.Pending {
		return nil, errors.New("--all-namespaces needs --pending: any other pod is in one namespace")
	}
	if f.isUpgradeGiven {
		f.params.Upgrade = &f.upgrade
	}
	f.params.DefaultNamespace = f.sources.contextNamespace(env)
	if len(f.manifests) > 0 {
		f.params.ReadManifest = func() (*fit.Manifest, error) {
			input := app.Input{Dumps: app.DumpsAt(f.manifests, env.stdin), Warn: env.warn}
			return app.ReadManifest(ctx, input, f.params.Namespace, f.params.DefaultNamespace)
		}
	}
	question, err := fit.ParseQuestion(f.params, configuration.ResourcePools)
	if err != nil {
		return nil, err
	}
	question.OnlyTheseNodes = f.sources.nodeSelector != ""
	if bytes := question.MissingUnits.MemoryBytes; bytes > 0 {
		size := terminal.Count(bytes, "byte")
		env.warn(fmt.Sprintf("--memory %s is only %s: did you mean Mi or Gi?", f.params.Memory, size))
	}
	if cores := question.MissingUnits.Cores; cores > 0 {
		env.warn(fmt.Sprintf("--cpu %s is %d whole cores: did you mean %[2]dm?", f.params.CPU, cores))
	}
	return question, nil
}

// inFlagTerms words a fault in the question with the names of the flags.
func inFlagTerms(err error) error {
	const forms = "sizes (--cpu, --memory, --resource), -f MANIFEST, --pod NAMESPACE/NAME, --pending, " +
		"--class POOL/CLASS or --user NAME"
	_, ofParam := errors.AsType[*fit.ParamError](err)
	switch {
	case errors.Is(err, fit.ErrNoForm):
		return errors.New("say what should fit: " + forms)
	case errors.Is(err, fit.ErrSeveralForms):
		return errors.New("give only one of " + forms)
	case ofParam:
		return fmt.Errorf("--%w", err)
	}
	return err
}

func (f *fitFlags) answer(
	ctx context.Context, env environment, view *state.View, question *fit.Question,
) (finding.Verdict, error) {
	if f.params.Pending {
		return f.answerPending(ctx, env, view)
	}
	style := env.style()
	if question.User != "" {
		menu, err := placing(ctx, env, fit.AskEach, view, question)
		switch {
		case err != nil:
			return "", err
		case f.output == "json":
			return menu.Verdict(), data.WriteJSON(env.stdout, data.MenuOf(menu))
		}
		if err := env.writeOrigin(origin.Of(view)); err != nil {
			return "", err
		}
		return menu.Verdict(), text.WriteFitMenu(env.stdout, menu, style)
	}
	answer, err := placing(ctx, env, fit.Ask, view, question)
	switch {
	case err != nil:
		return "", err
	case f.output == "json":
		return answer.Verdict, data.WriteJSON(env.stdout, data.FitOf(answer))
	}
	options := text.FitOptions{Style: style, AllNodes: f.allNodes, Additions: len(f.manifests) > 0}
	if err := env.writeOrigin(answer.Origin); err != nil {
		return answer.Verdict, err
	}
	return answer.Verdict, text.WriteFit(env.stdout, answer, options)
}
