package apiserver

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
)

// ContextNamespace is the namespace that kubectl would use without -n.
// It is empty if the kubeconfig cannot be used, the cause of which LoadConfig reports.
func ContextNamespace(kubeconfig, context string) string {
	namespace, _, err := clientConfig(kubeconfig, context).Namespace()
	if err != nil {
		return ""
	}
	return namespace
}

// CurrentContext is empty if there is no kubeconfig to read.
func CurrentContext(kubeconfig string) string {
	config, err := clientConfig(kubeconfig, "").RawConfig()
	if err != nil {
		return ""
	}
	return config.CurrentContext
}

// Contexts is in order of name.
func Contexts(kubeconfig string) ([]string, error) {
	config, err := clientConfig(kubeconfig, "").RawConfig()
	if err == nil && len(config.Contexts) == 0 {
		err = errors.New("the kubeconfig has no context")
	}
	return slices.Sorted(maps.Keys(config.Contexts)), err
}

func clientConfig(kubeconfig, context string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}
