package main

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/common/version"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/review"
	"github.com/capacity-exporter/capacity-exporter/internal/view/html"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const htmlOutput = "html"

// runReview writes the report that is meant to be sent.
func (f *reportFlags) runReview(ctx context.Context, env environment) error {
	if f.shapesTable() {
		return errors.New("-o html is a review of the whole cluster: " +
			"only --basis, --team.label and --node.selector change it")
	}
	options, err := f.sources.options()
	if err != nil {
		return err
	}
	options.Purposes, options.EveryPod = review.Purposes, true
	cluster, err := f.sources.read(ctx, env, options)
	if err != nil {
		return err
	}
	checked, err := env.check(ctx, cluster)
	if err != nil {
		return err
	}
	result, err := review.New(ctx, cluster.View(), breakdown.Basis(f.basis), checked)
	if err != nil {
		return err
	}
	name := f.sources.clusterName()
	if f.output == markdownOutput {
		env.hasMarkedExample()
		return text.Review(result, name).Write(env.stdout, terminal.Style{Markdown: true})
	}
	return html.Write(env.stdout, html.NewReport(result, name, version.Version, time.Now()))
}
