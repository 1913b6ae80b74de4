package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	day = 24 * time.Hour
	// Prometheus looks back five minutes for a sample, so this step leaves no gap in a graph.
	fineStep = 5 * time.Minute
	// Before the last day only the forecast reads history, at this step, and only the pools'.
	coarseStep    = 15 * time.Minute
	historyLength = 4 * day
)

// writeHistory runs the real collector on the cluster as it was at each moment up to the end.
func (s scene) writeHistory(ctx context.Context, out io.Writer, end time.Time) error {
	for at := end.Add(-historyLength).Truncate(coarseStep); at.Before(end); {
		isOld := end.Sub(at) > day+coarseStep
		page, err := s.scrape(ctx, end.Sub(at))
		if err != nil {
			return err
		}
		for line := range strings.Lines(page) {
			if strings.HasPrefix(line, "capacity_pool_") || !isOld && !strings.HasPrefix(line, "#") {
				writeSample(out, strings.TrimSpace(line), s.labels(), at)
			}
		}
		if isOld {
			at = at.Add(coarseStep)
		} else {
			at = at.Add(fineStep)
		}
	}
	// The last step may be nearly five minutes old, and the first scrape is still some seconds away.
	page, err := s.scrape(ctx, 0)
	for line := range strings.Lines(page) {
		if !strings.HasPrefix(line, "#") {
			writeSample(out, strings.TrimSpace(line), s.labels(), end)
		}
	}
	return err
}

func (s scene) scrape(ctx context.Context, ago time.Duration) (string, error) {
	input := app.Input{Objects: s.earlier(ago), Warn: func(message string) { log.Printf("%s: %s", s.name, message) }}
	options := app.Options{Purposes: kube.ForUsage, Config: s.config}
	if s.name == example && ago <= day+coarseStep {
		options.LossLabels = []string{corev1.LabelTopologyZone} // as --demo has
	}
	cluster, err := app.Read(ctx, input, options)
	if err != nil {
		return "", err
	}
	var page strings.Builder
	err = collector.New(cluster.Snapshot, collector.Options{}).WriteText(&page)
	return page.String(), err
}

// writeSample adds a target's labels and a time to a line of the text format.
func writeSample(out io.Writer, line string, labels targetLabels, at time.Time) {
	nameEnd := strings.IndexAny(line, "{ ")
	name, rest := line[:nameEnd], "}"+line[nameEnd:]
	if line[nameEnd] == '{' {
		rest = "," + line[nameEnd+1:]
	}
	fmt.Fprintf(out, "%s{%s%s %d\n", name, labels, rest, at.Unix())
}
