package main

import (
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clusterFlags say which cluster to use, as kubectl's do.
type clusterFlags struct {
	kubeconfig, context *string
	qps                 *float32
}

func addClusterFlags(command *kingpin.CmdClause) clusterFlags {
	const kubeconfigHelp = "Kubeconfig file. Without it: $KUBECONFIG, ~/.kube/config, or the pod's ServiceAccount."
	return clusterFlags{
		kubeconfig: command.Flag("kubeconfig", kubeconfigHelp).PlaceHolder("FILE").String(),
		context:    command.Flag("context", "Context of the kubeconfig.").PlaceHolder("NAME").String(),
		qps:        command.Flag("kube-api.qps", "Most requests a second to the API server.").Default("200").Float32(),
	}
}

// load returns the client's configuration and its own namespace.
func (f clusterFlags) load() (*rest.Config, string, error) {
	if *f.qps < 1 {
		return nil, "", usageError{errors.New("--kube-api.qps must be at least 1")}
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = *f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		rules,
		&clientcmd.ConfigOverrides{CurrentContext: *f.context},
	)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", usageError{errors.New("no cluster: give --kubeconfig, or run in a pod")}
	}
	if err != nil {
		return nil, "", usageError{fmt.Errorf("read the kubeconfig: %w", err)}
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, "", usageError{fmt.Errorf("read the kubeconfig: %w", err)}
	}
	config.QPS, config.Burst, config.UserAgent = *f.qps, int(*f.qps), program+"/"+version.Version
	return config, namespace, nil
}
