package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/source"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/source/metricsserver"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/source/prometheus"
)

func defineMetricsServer(command *kingpin.CmdClause) action {
	cluster := addClusterFlags(command)
	return definePlugin(command, func() (source.Source, error) {
		config, _, err := cluster.load()
		if err != nil {
			return nil, err
		}
		client, err := metricsclient.NewForConfig(config)
		return metricsserver.Source{Client: client}, err
	})
}

func definePrometheus(command *kingpin.CmdClause) action {
	address := command.Flag("prometheus.url", "Base URL of Prometheus.").PlaceHolder("URL").Required().String()
	const httpConfigHelp = "Credentials and TLS settings, as in Prometheus' http_config."
	httpConfig := command.Flag("prometheus.http-config.file", httpConfigHelp).PlaceHolder("FILE").String()
	step := command.Flag("prometheus.step", "Distance between the points that are aggregated.").Default("5s").Duration()
	return definePlugin(command, func() (source.Source, error) { return prometheus.New(*address, *httpConfig, *step) })
}

func definePlugin(command *kingpin.CmdClause, open func() (source.Source, error)) action {
	endpoint := command.Flag("endpoint", "Unix socket to listen on.").Default(defaultEndpoint).String()
	name := command.Flag("name", "The spec.source to answer to.").Default(command.Model().Name).String()
	return func(ctx context.Context, logger *slog.Logger) error {
		if *endpoint == "" || *name == "" {
			return usageError{errors.New("--endpoint and --name may not be empty")}
		}
		opened, err := open()
		if err != nil {
			return usageError{err}
		}
		listener, err := source.Listen(*endpoint)
		if err != nil {
			return usageError{err}
		}
		logger.Info("Serving plugin", "name", *name, "endpoint", *endpoint, "version", version.Info())
		return source.Serve(ctx, listener, *name, opened)
	}
}
