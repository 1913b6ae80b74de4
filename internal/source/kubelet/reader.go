// Package kubelet reads kubelets' settings from /configz and their measurements from /stats/summary, once or in the
// background. It imports client-go's rest and workqueue; never the ledger, nor the full clientset.
package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Mode is how a kubelet is reached.
type Mode string

// The modes.
const (
	Direct Mode = "direct" // the kubelet's own port; needs get on nodes/configz or nodes/stats
	Proxy  Mode = "proxy"  // through the API server; needs get on nodes/proxy
)

// Options configures a Reader. Only Mode is required.
type Options struct {
	Mode     Mode
	Endpoint Endpoint
	// CAFile holds authorities that Direct trusts besides the cluster's.
	CAFile string
	// Timeout bounds one read; the default is the endpoint's.
	Timeout time.Duration
	// PerSecond bounds how many reads start in a second; the default is 20.
	PerSecond float64
	// Concurrency bounds the reads in flight; the default is 16.
	Concurrency int
	// Refresh is how often a Follower reads an unchanged node again; the default is 30m.
	Refresh time.Duration
}

// Target is a node's kubelet. Only Direct uses Address and Port.
type Target struct {
	Name, Address string
	// Port is 10250 if 0.
	Port int32
	// Revision changes whenever the node's reservation may have.
	Revision string
}

// Result is one read of a Target: an Object of the reader's Kind, or else Err.
type Result struct {
	Target
	Object kube.Object
	Err    error
}

// Reader reads one endpoint of the kubelets. All its reads share one rate limit.
type Reader struct {
	options  Options
	endpoint endpoint
	route    route
	client   *http.Client
	limiter  *rate.Limiter
}

// NewReader reads with the credentials in config. It contacts nothing.
func NewReader(config *rest.Config, options Options) (*Reader, error) {
	endpoint := options.Endpoint.describe()
	options.Timeout = cmp.Or(options.Timeout, endpoint.timeout)
	options.PerSecond = cmp.Or(options.PerSecond, 20)
	options.Concurrency = cmp.Or(options.Concurrency, 16)
	options.Refresh = cmp.Or(options.Refresh, 30*time.Minute)

	route, err := newRoute(config, options, endpoint)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(route.config)
	if err != nil {
		return nil, fmt.Errorf("setting up the kubelet client: %w", err)
	}
	return &Reader{
		options:  options,
		endpoint: endpoint,
		route:    route,
		limiter:  rate.NewLimiter(rate.Limit(options.PerSecond), options.Concurrency),
		client: &http.Client{
			Transport: transport,
			// The transport would hand our credentials to wherever a redirect points.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Kind is the kind of what is read.
func (r *Reader) Kind() kube.Kind { return r.endpoint.kind }

// Subject is a word for what is read: "settings" or "stats".
func (r *Reader) Subject() string { return r.endpoint.subject }

// ReadAll reads every target once, and returns the results in the same order.
func (r *Reader) ReadAll(ctx context.Context, targets []Target) []Result {
	results := make([]Result, len(targets))
	var group errgroup.Group
	group.SetLimit(r.options.Concurrency)
	for i, target := range targets {
		group.Go(func() error {
			results[i] = r.read(ctx, target)
			return nil
		})
	}
	_ = group.Wait() // each result holds its own error
	return results
}

func (r *Reader) read(ctx context.Context, target Target) Result {
	if err := r.limiter.Wait(ctx); err != nil {
		return Result{Target: target, Err: err}
	}
	timedOut := fmt.Errorf("no answer within %s", r.options.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, r.options.Timeout, timedOut)
	defer cancel()
	object, err := r.get(ctx, target)
	if err != nil {
		// A timeout can surface as any error, even as a body that ends early.
		return Result{Target: target, Err: cmp.Or(context.Cause(ctx), err)}
	}
	object.SetName(target.Name)
	r.Kind().Stamp(object)
	return Result{Target: target, Object: object}
}

func (r *Reader) get(ctx context.Context, target Target) (kube.Object, error) {
	url, err := r.route.url(target)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	// An idle connection to each of 5,000 kubelets would take more memory than the rest of the exporter.
	request.Close = r.options.Mode == Direct
	response, err := r.client.Do(request)
	if err != nil {
		return nil, r.route.explainFailure(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, r.route.explainStatus(response)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(r.endpoint.maxMiB)<<20+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", r.endpoint.path, err)
	case len(body) > r.endpoint.maxMiB<<20:
		return nil, fmt.Errorf("%s is larger than %d MiB", r.endpoint.path, r.endpoint.maxMiB)
	}
	return r.endpoint.decode(body)
}
