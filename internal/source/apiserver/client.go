// Package apiserver reads a cluster through its API server: once, or continuously.
// It never writes to one. It uses client-go's REST client, but not the full clientset.
package apiserver

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that kubectl accepts may name it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

const otherSources = "read a dump with --from-file, or try the example with --demo"

// Client talks to one API server.
type Client struct {
	config *rest.Config
	http   *http.Client
}

// LoadConfig finds credentials as kubectl does, or else the pod's own. Both arguments may be empty.
func LoadConfig(kubeconfig, context string) (*rest.Config, error) {
	config, err := clientConfig(kubeconfig, context).ClientConfig()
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
	own.Wrap(func(base http.RoundTripper) http.RoundTripper { return throttleRecorder{base} })
	client, err := rest.HTTPClientFor(own)
	if err != nil {
		return nil, fmt.Errorf("cannot use the credentials for %s: %w", config.Host, err)
	}
	return &Client{config: own, http: client}, nil
}

// ReadOptions says what to read of a kind.
type ReadOptions struct {
	NodeSelector string
	// FactsOf is set if the sink takes reduced objects (see source.Sink), and is how the sink would read a pod.
	FactsOf kube.FactsFunc
	// NeedsOnlySums, which may be nil, says that the sink keeps no pod's details.
	NeedsOnlySums func() bool
	// FinishedPods asks for the pods that have succeeded or failed too.
	FinishedPods bool
}

// resourceClient reads one kind. All of a Client's share its connections.
type resourceClient struct {
	kind kube.Kind
	// labelSelector narrows nodes and their readings, and is empty for other kinds.
	labelSelector string
	// fieldSelector narrows pods, and a kind of which only one object is read.
	fieldSelector string
	host          string
	rest          *rest.RESTClient
	deserializer  runtime.Decoder
	objects       objectDecoder
	// buffer serves one response at a time.
	buffer *bufio.Reader
}

func (c *Client) resourceClient(kind kube.Kind, options ReadOptions) (*resourceClient, error) {
	name := kind.GroupVersionKind()
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, name.GroupVersion())
	// A scheme panics on a second type for one name, and the kind may come from the configuration.
	if !scheme.Recognizes(name) {
		scheme.AddKnownTypeWithName(name, kind.New().(runtime.Object))
	}
	config := rest.CopyConfig(c.config)
	config.GroupVersion = new(name.GroupVersion())
	codecs := serializer.NewCodecFactory(scheme)
	config.NegotiatedSerializer = codecs.WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeJSON
	if _, ok := kind.New().(protoMessage); ok {
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	client, err := rest.RESTClientForConfigAndClient(config, c.http)
	if err != nil {
		return nil, fmt.Errorf("cannot use the address %s: %w", config.Host, err)
	}
	r := &resourceClient{
		kind: kind, host: config.Host, rest: client, deserializer: codecs.UniversalDeserializer(),
		objects: objectDecoder{
			kind: kind, wire: wire.Reader{FactsOf: options.FactsOf, NeedsOnlySums: options.NeedsOnlySums},
		},
		buffer: bufio.NewReaderSize(nil, bufferBytes(kind)),
	}
	if kind.Is(kube.Node) || kind.Is(kube.NodeMetrics) {
		r.labelSelector = options.NodeSelector
	}
	if kind.Is(kube.Pod) && !options.FinishedPods {
		r.fieldSelector = unfinishedPods
	}
	if kind.Only.Name != "" {
		r.fieldSelector = "metadata.name=" + kind.Only.Name // which lets a role grant just that name
	}
	return r, nil
}

// bufferBytes is large where lists are, because over HTTP/2 each read costs a window update: a system call.
func bufferBytes(kind kube.Kind) int {
	if kind.Required || kind.Polled {
		return 128 << 10
	}
	return 16 << 10
}

// buffered reads a response through the client's buffer.
func (r *resourceClient) buffered(body io.Reader) *bufio.Reader {
	r.buffer.Reset(body)
	return r.buffer
}

// hasNone says whether a failed request shows that there is no object of the kind:
// a server that is too old to serve DeviceTaintRules has none, and one without Karpenter no NodePools.
func (r *resourceClient) hasNone(err error) bool {
	return apierrors.IsNotFound(err) && (r.kind.Holds(&resourcev1.DeviceTaintRule{}) || r.kind.IsOfAutoscaler())
}

// advice words a failed request as its cause and cure.
func (r *resourceClient) advice(verb string, err error) error {
	resource := r.kind.QualifiedResource()
	network, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case apierrors.IsForbidden(err) && r.kind.Only.Name != "":
		const format = "not allowed to %s %s: grant the verb %[1]q on the resource %[3]q with resourceNames [%s] (%w)"
		return fmt.Errorf(format, verb, r.kind.Only, resource, r.kind.Only.Name, err)
	case apierrors.IsForbidden(err):
		const format = "not allowed to %s %s: grant the verb %[1]q on the resource %[2]q in a ClusterRole (%w)"
		return fmt.Errorf(format, verb, resource, err)
	case apierrors.IsUnauthorized(err):
		const format = "the API server at %s refuses the credentials: log in again or renew the token (%w)"
		return fmt.Errorf(format, r.host, err)
	case apierrors.IsTooManyRequests(err):
		const format = "the API server at %s answers 429 Too Many Requests when asked to %s %s: " +
			"it is overloaded, or a FlowSchema or a proxy limits these credentials (%w)"
		return fmt.Errorf(format, r.host, verb, resource, err)
	case r.kind.Polled && (apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err)):
		return fmt.Errorf("metrics-server is not installed or not available: check kubectl top node (%w)", err)
	case isNetwork:
		const format = "cannot reach the API server at %s: %w. Check the kubeconfig and the network, %s"
		return fmt.Errorf(format, r.host, network.Err, otherSources)
	}
	return fmt.Errorf("cannot %s %s at %s: %w", verb, resource, r.host, err)
}
