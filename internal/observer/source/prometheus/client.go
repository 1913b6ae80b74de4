package prometheus

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxResponseBytes keeps one broad query from exhausting the plugin's memory.
const maxResponseBytes = 4 << 20

// New makes a Source. httpConfigFile, which may be empty, holds Prometheus' http_config.
func New(address, httpConfigFile string, step time.Duration) (*Source, error) {
	// The address is not quoted in the error, since it may hold a password.
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("the Prometheus URL must look like http://host:9090 or https://host/path")
	}
	if step < time.Millisecond {
		return nil, fmt.Errorf("the step is %s and must be at least 1ms", step)
	}
	httpConfig, err := loadHTTPConfig(httpConfigFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", httpConfigFile, err)
	}
	httpClient, err := config.NewClientFromConfig(httpConfig, "capacity-observer")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", httpConfigFile, err)
	}
	httpClient.Transport = boundedTransport{httpClient.Transport}
	client, err := api.NewClient(api.Config{Address: address, Client: httpClient})
	if err != nil {
		return nil, err
	}
	return &Source{api: promv1.NewAPI(client), step: step.Truncate(time.Millisecond)}, nil
}

// loadHTTPConfig reads every document, because config.LoadHTTPConfigFile takes a
// blank first one for the whole file and would drop the credentials in silence.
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
	for found := false; ; {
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

type boundedTransport struct{ next http.RoundTripper }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}
