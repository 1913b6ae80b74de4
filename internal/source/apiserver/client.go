// Package apiserver reads a cluster through its API server: once, or continuously.
// It never writes to one. It uses client-go's REST client, but not the full clientset.
package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that kubectl accepts may name it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const otherSources = "read a dump with --from-file, or try the example with --demo"

// Client talks to one API server.
type Client struct {
	config *rest.Config
	http   *http.Client
}

// LoadConfig finds credentials as kubectl does, or else the pod's own. Both arguments may be empty.
func LoadConfig(kubeconfig, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New(
			"no cluster to read: found no kubeconfig with a current context, and this is not a pod. " +
				"Set --kubeconfig or $KUBECONFIG, " + otherSources,
		)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w. Fix it, %s", err, otherSources)
	}
	return config, nil
}

// NewClient prepares a client. It contacts nothing.
func NewClient(config *rest.Config) (*Client, error) {
	own := rest.CopyConfig(config)
	// Each kind makes one request at a time, and the default of 5 a second would stall a paged list.
	own.QPS = -1
	own.Wrap(buffered)
	client, err := rest.HTTPClientFor(own)
	if err != nil {
		return nil, fmt.Errorf("cannot use the credentials for %s: %w", config.Host, err)
	}
	return &Client{config: own, http: client}, nil
}

// resourceClient reads one kind. All of a Client's share its connections.
type resourceClient struct {
	kind kube.Kind
	// labelSelector narrows nodes and their readings, and is empty for other kinds.
	labelSelector string
	host          string
	rest          *rest.RESTClient
}

func (c *Client) resourceClient(kind kube.Kind, nodeSelector string) (*resourceClient, error) {
	name := kind.GroupVersionKind()
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, name.GroupVersion())
	// A scheme panics on a second type for one name, and the kind may come from the configuration.
	if !scheme.Recognizes(name) {
		scheme.AddKnownTypeWithName(name, kind.New().(runtime.Object))
	}
	config := rest.CopyConfig(c.config)
	config.GroupVersion = new(name.GroupVersion())
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeJSON
	if _, ok := kind.New().(protoMessage); ok {
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	client, err := rest.RESTClientForConfigAndClient(config, c.http)
	if err != nil {
		return nil, fmt.Errorf("cannot use the address %s: %w", config.Host, err)
	}
	r := &resourceClient{kind: kind, host: config.Host, rest: client}
	if kind.Is(kube.Node) || kind.Is(kube.NodeMetrics) {
		r.labelSelector = nodeSelector
	}
	return r, nil
}

// advice words a failed request as its cause and cure.
func (r *resourceClient) advice(verb string, err error) error {
	resource := r.kind.QualifiedResource()
	network, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case apierrors.IsForbidden(err):
		const format = "not allowed to %s %s: grant the verb %[1]q on the resource %[2]q in a ClusterRole (%w)"
		return fmt.Errorf(format, verb, resource, err)
	case apierrors.IsUnauthorized(err):
		const format = "the API server at %s refuses the credentials: log in again or renew the token (%w)"
		return fmt.Errorf(format, r.host, err)
	case r.kind.Polled && (apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err)):
		return fmt.Errorf("metrics-server is not installed or not available: check kubectl top node (%w)", err)
	case isNetwork:
		const format = "cannot reach the API server at %s: %w. Check the kubeconfig and the network, %s"
		return fmt.Errorf(format, r.host, network.Err, otherSources)
	}
	return fmt.Errorf("cannot %s %s at %s: %w", verb, resource, r.host, err)
}
