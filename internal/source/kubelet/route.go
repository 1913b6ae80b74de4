package kubelet

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
)

const defaultPort = 10250

// A route is what differs between the modes.
type route struct {
	config *rest.Config
	url    func(Target) (string, error)
	// peer names the server in errors, and permission is the RBAC rule that it requires.
	peer, permission string
	// certificateHint is the advice added to the error for a certificate that does not verify.
	certificateHint string
}

func newRoute(config *rest.Config, options Options, endpoint endpoint) (route, error) {
	switch options.Mode {
	case Direct:
		return directRoute(config, options.CAFile, endpoint)
	case Proxy:
		return proxyRoute(config, endpoint.path)
	}
	return route{}, fmt.Errorf("unknown kubelet mode %q: use %s or %s", options.Mode, Direct, Proxy)
}

func directRoute(cluster *rest.Config, caFile string, endpoint endpoint) (route, error) {
	config := rest.CopyConfig(cluster)
	// These two describe the API server. A kubelet is always verified, under its own address.
	config.Insecure, config.ServerName = false, ""
	config.NextProtos = []string{"http/1.1"}
	if caFile != "" {
		if err := addCAFile(config, caFile); err != nil {
			return route{}, err
		}
	}
	return route{
		config:     config,
		url:        func(target Target) (string, error) { return directURL(target, endpoint.path) },
		peer:       "the kubelet",
		permission: endpoint.permission,
		certificateHint: "; a kubelet's certificate must name its address " +
			"and be signed by the cluster's CA or the kubelet CA file",
	}, nil
}

func addCAFile(config *rest.Config, caFile string) error {
	extra, err := os.ReadFile(caFile)
	if err != nil {
		return fmt.Errorf("reading the kubelet CA file: %w", err)
	}
	extra, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), extra)
	if err != nil {
		return fmt.Errorf("decoding the kubelet CA file %s: %w", caFile, err)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(extra) {
		return fmt.Errorf("the kubelet CA file %s holds no PEM certificate", caFile)
	}
	if len(config.CAData) == 0 && config.CAFile != "" {
		if config.CAData, err = os.ReadFile(config.CAFile); err != nil {
			return fmt.Errorf("reading the cluster's CA file: %w", err)
		}
	}
	config.CAData, config.CAFile = slices.Concat(config.CAData, []byte("\n"), extra), ""
	return nil
}

func directURL(target Target, path string) (string, error) {
	if target.Address == "" {
		return "", errors.New("the node shows no address")
	}
	if _, err := netip.ParseAddr(target.Address); err != nil && !isDNSName(strings.ToLower(target.Address)) {
		return "", fmt.Errorf("the node's address %.80q is neither an IP address nor a host name", target.Address)
	}
	port := strconv.Itoa(int(cmp.Or(target.Port, defaultPort)))
	return (&url.URL{Scheme: "https", Host: net.JoinHostPort(target.Address, port), Path: path}).String(), nil
}

func proxyRoute(config *rest.Config, path string) (route, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return route{}, fmt.Errorf("the API server's address: %w", err)
	}
	return route{
		config: config,
		url: func(target Target) (string, error) {
			// A slash would pick another path, and a colon another port.
			if !isDNSName(target.Name) {
				return "", fmt.Errorf("%.80q is not a node name", target.Name)
			}
			return server.JoinPath("api/v1/nodes", target.Name, "proxy", path).String(), nil
		},
		peer:       "the API server",
		permission: `"get" on "nodes/proxy", which also allows running commands in containers`,
	}, nil
}

func isDNSName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func (r route) explainFailure(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w%s", err, r.certificateHint)
	}
	return err
}

func (r route) explainStatus(response *http.Response) error {
	answer := fmt.Sprintf("%s answered %d %s", r.peer, response.StatusCode, http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case code == http.StatusForbidden:
		return fmt.Errorf("%s: this needs %s", answer, r.permission)
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%s: it does not accept our credentials", answer)
	case code >= 300 && code < 400:
		return fmt.Errorf("%s: redirects are not followed", answer)
	}
	detail, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // The status alone is enough for the error.
	return fmt.Errorf("%s: %q", answer, strings.TrimSpace(string(detail)))
}
