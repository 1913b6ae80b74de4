package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

func (f *fitFlags) answerPending(ctx context.Context, env environment, view *state.View) (finding.Verdict, error) {
	listed := f.sources.listedNamespaces(env, strings.Fields(f.params.Namespace), f.allNamespaces)
	question := fit.PendingQuestion{
		Namespace: cmp.Or(listed...), ListsNodes: f.output == "json", OnlyTheseNodes: f.sources.nodeSelector != "",
		NoScaleUp: f.params.NoScaleUp,
	}
	pending, err := placing(ctx, env, fit.AskPending, view, question)
	switch {
	case err != nil:
		return "", err
	case f.output == "json":
		return pending.Verdict, data.WriteJSON(env.stdout, data.PendingOf(pending))
	}
	if err := env.writeOrigin(pending.Origin); err != nil {
		return "", err
	}
	return pending.Verdict, text.WriteFitPending(env.stdout, pending, env.style())
}
