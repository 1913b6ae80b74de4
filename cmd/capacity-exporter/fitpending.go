package main

import (
	"cmp"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

func (f *fitFlags) answerPending(env environment, view *state.View) (fit.Verdict, error) {
	listed := f.sources.listedNamespaces(env, strings.Fields(f.params.Namespace), f.allNamespaces)
	question := fit.PendingQuestion{Namespace: cmp.Or(listed...), ListsNodes: f.output == "json"}
	pending, err := fit.AskPending(view, question)
	switch {
	case err != nil:
		return "", err
	case f.output == "json":
		return pending.Verdict, data.WriteJSON(env.stdout, pending)
	}
	if err := env.writeOrigin(pending.Origin); err != nil {
		return "", err
	}
	return pending.Verdict, text.WriteFitPending(env.stdout, pending, env.style())
}
