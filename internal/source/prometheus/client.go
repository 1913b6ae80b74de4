// Package prometheus queries a Prometheus server over HTTP, with the credentials and TLS settings of an
// http_config file, and reads the history of workloads from cAdvisor's series.
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	defaultMaxResponseBytes = 4 << 20
	tenantHeader            = "X-Scope-OrgID"
)

// Options configures a Client. Only URL is required.
type Options struct {
	// URL is the server's base URL.
	URL string
	// HTTPConfigFile holds Prometheus' http_config: credentials, TLS and proxy settings.
	HTTPConfigFile string
	// Tenant, if it is set, is sent in the header by which Mimir, Cortex and their like tell tenants apart.
	Tenant string
	// MaxResponseBytes keeps one broad query from exhausting memory; the default is 4 MiB.
	MaxResponseBytes int64
}

// Range is the times at which a query is evaluated: from Start to End, Step apart.
type Range = promv1.Range

// Client queries one Prometheus.
type Client struct{ api promv1.API }

// NewClient checks the options and reads the file that they name. It contacts nothing.
func NewClient(options Options) (*Client, error) {
	if !isHTTPURL(options.URL) {
		// The URL is not quoted, since it may hold a password.
		return nil, errors.New("the Prometheus URL must look like http://host:9090 or https://host/path")
	}
	httpConfig, err := loadHTTPConfig(options.HTTPConfigFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.HTTPConfigFile, err)
	}
	if options.Tenant != "" {
		httpConfig.HTTPHeaders = withTenant(httpConfig.HTTPHeaders, options.Tenant)
	}
	httpClient, err := config.NewClientFromConfig(httpConfig, "prometheus")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.HTTPConfigFile, err)
	}
	httpClient.Transport = limitedTransport{
		next:     httpClient.Transport,
		maxBytes: cmp.Or(options.MaxResponseBytes, defaultMaxResponseBytes),
	}
	client, err := api.NewClient(api.Config{Address: options.URL, Client: httpClient})
	if err != nil {
		return nil, err
	}
	return &Client{api: promv1.NewAPI(client)}, nil
}

// QueryRange evaluates a query over a range. For a response over the limit, the error is an [*http.MaxBytesError].
// An answer with warnings is an error too: that is how Thanos and remote read report a store that did not answer.
func (c *Client) QueryRange(ctx context.Context, query string, times Range) (model.Matrix, error) {
	value, warnings, _, err := c.api.QueryRange(ctx, query, times)
	err = cmp.Or(err, warningError(warnings))
	if err != nil {
		return nil, err
	}
	matrix, _ := value.(model.Matrix)
	return matrix, nil
}

// query evaluates a query at one time, and fails as QueryRange does. Of a vector it makes series of one point.
func (c *Client) query(ctx context.Context, query string, at time.Time) (model.Matrix, error) {
	value, warnings, _, err := c.api.Query(ctx, query, at)
	err = cmp.Or(err, warningError(warnings))
	if err != nil {
		return nil, err
	}
	matrix, _ := value.(model.Matrix)
	vector, _ := value.(model.Vector)
	for _, sample := range vector {
		point := model.SamplePair{Timestamp: sample.Timestamp, Value: sample.Value}
		matrix = append(matrix, &model.SampleStream{Metric: sample.Metric, Values: []model.SamplePair{point}})
	}
	return matrix, nil
}

func warningError(warnings promv1.Warnings) error {
	if len(warnings) == 0 {
		return nil
	}
	return fmt.Errorf("the answer came with a warning, so it may be partial: %.500s", strings.Join(warnings, "; "))
}

// withTenant replaces any tenant that the file names.
func withTenant(headers *config.Headers, tenant string) *config.Headers {
	result := map[string]config.Header{tenantHeader: {Values: []string{tenant}}}
	if headers != nil {
		for name, header := range headers.Headers {
			if !strings.EqualFold(name, tenantHeader) {
				result[name] = header
			}
		}
	}
	return &config.Headers{Headers: result}
}

func isHTTPURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

// loadHTTPConfig reads every document, because config.LoadHTTPConfigFile takes a
// blank first one for the whole file and would silently drop the credentials.
func loadHTTPConfig(path string) (config.HTTPClientConfig, error) {
	result := config.DefaultHTTPClientConfig
	if path == "" {
		return result, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return result, errors.Unwrap(err)
	}
	defer file.Close()
	decoder := yaml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	decoder.KnownFields(true)
	found := false
	for {
		var document *config.HTTPClientConfig
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			result.SetDirectory(filepath.Dir(path))
			return result, nil
		case err != nil:
			return result, err
		case document != nil && found:
			return result, errors.New("there is more than one YAML document")
		case document != nil:
			result, found = *document, true
		}
	}
}

// limitedTransport fails the read of a response body that is longer than maxBytes.
type limitedTransport struct {
	next     http.RoundTripper
	maxBytes int64
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, t.maxBytes)
	}
	return response, err
}
