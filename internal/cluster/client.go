// Package cluster reads a live cluster: once, for the terminal, or continuously
// into a ledger. It never writes to one. It imports client-go, but not the full
// clientset, and of the product only sources and the ledger.
package cluster

import (
	"errors"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that kubectl accepts may name it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

const otherSources = "read a dump with --from-file, or try the example with --demo"

// Client talks to one API server.
type Client struct {
	config *rest.Config
	rest   *rest.RESTClient
}

// LoadConfig finds credentials as kubectl does, or else the pod's own. Both arguments may be empty.
func LoadConfig(kubeconfig, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to read: found no kubeconfig with a current context, and this is not a pod. Set --kubeconfig or $KUBECONFIG, " + otherSources)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w. Fix it, %s", err, otherSources)
	}
	return config, nil
}

// NewClient prepares a client. It contacts nothing.
func NewClient(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	own := rest.CopyConfig(config)
	own.GroupVersion, own.APIPath = &corev1.SchemeGroupVersion, "/api"
	own.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	own.ContentType, own.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	// Each source makes one request at a time, and the default of 5 a second would stall a paged list.
	own.QPS = -1
	own.Wrap(buffered)
	client, err := rest.RESTClientFor(own)
	if err != nil {
		return nil, fmt.Errorf("cannot use the credentials for %s: %w", config.Host, err)
	}
	return &Client{config: config, rest: client}, nil
}

// advice words a failed request as its cause and cure.
func (c *Client) advice(verb string, kind object.Kind, err error) error {
	resource := kind.QualifiedResource()
	network, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("not allowed to %s %s: grant the verb %q on the resource %q in a ClusterRole (%w)", verb, resource, verb, resource, err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the API server at %s refuses the credentials: log in again or renew the token (%w)", c.config.Host, err)
	case isMetrics(kind) && (apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err)):
		return fmt.Errorf("metrics-server is not installed or not available: check kubectl top node (%w)", err)
	case isNetwork:
		return fmt.Errorf("cannot reach the API server at %s: %w. Check the kubeconfig and the network, %s", c.config.Host, network.Err, otherSources)
	}
	return fmt.Errorf("cannot %s %s at %s: %w", verb, resource, c.config.Host, err)
}

func isMetrics(kind object.Kind) bool {
	return kind.Is(object.NodeMetrics) || kind.Is(object.PodMetrics)
}
