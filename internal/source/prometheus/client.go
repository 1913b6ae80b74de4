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
	"slices"
	"strconv"
	"strings"
	"time"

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
type Range struct {
	Start, End time.Time
	Step       time.Duration
}

// Client queries one Prometheus.
type Client struct {
	http     *http.Client
	base     *url.URL
	maxBytes int64
}

// NewClient checks the options and reads the file that they name. It contacts nothing.
func NewClient(options Options) (*Client, error) {
	base, err := url.Parse(options.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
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
	maxBytes := cmp.Or(options.MaxResponseBytes, defaultMaxResponseBytes)
	return &Client{http: httpClient, base: base, maxBytes: maxBytes}, nil
}

// QueryRange evaluates a query over a range. An answer that is malformed or may be partial is an error. For one over
// the limit, the error is an [*http.MaxBytesError].
func (c *Client) QueryRange(ctx context.Context, query string, times Range) (model.Matrix, error) {
	return c.ask(ctx, "query_range", model.ValMatrix, url.Values{
		"query": {query}, "start": {formatTime(times.Start)}, "end": {formatTime(times.End)},
		"step": {strconv.FormatFloat(times.Step.Seconds(), 'f', -1, 64)},
	})
}

// query evaluates a query at one time, waits for at most timeout, and otherwise fails as QueryRange does.
func (c *Client) query(
	ctx context.Context, query string, want model.ValueType, at time.Time, timeout time.Duration,
) (model.Matrix, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w in %s", errNoAnswer, timeout))
	defer cancel()
	matrix, err := c.ask(ctx, "query", want, url.Values{"query": {query}, "time": {formatTime(at)}})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return matrix, nil
}

func formatTime(t time.Time) string { return model.Time(t.UnixMilli()).String() }

// ask posts the form, since a query may be too long for a URL. Some proxies allow only GET.
func (c *Client) ask(ctx context.Context, path string, want model.ValueType, form url.Values) (model.Matrix, error) {
	address := c.base.JoinPath("api/v1", path)
	status, body, err := c.send(ctx, http.MethodPost, address, form.Encode())
	if slices.Contains([]int{http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented}, status) {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+form.Encode(), "&")
		status, body, err = c.send(ctx, http.MethodGet, address, "")
	}
	if err != nil {
		return nil, err
	}
	return decodeReply(status, body, want)
}

func (c *Client) send(ctx context.Context, method string, address *url.URL, form string) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(form))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// This is not sent. It lets the transport try again if the server has closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, c.maxBytes))
	return response.StatusCode, body, err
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
