package kubelet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// server is a loopback TLS server with a self-signed certificate of its own.
type server struct {
	*httptest.Server
	ca []byte
}

func serve(t *testing.T, handler http.HandlerFunc) server {
	t.Helper()
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	s := httptest.NewUnstartedServer(handler)
	s.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return server{s, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})}
}

func (s server) config() *rest.Config {
	return &rest.Config{Host: s.URL, BearerToken: "token", TLSClientConfig: rest.TLSClientConfig{CAData: s.ca}}
}

func (s server) target() Target {
	return Target{Name: "a", Address: "127.0.0.1", Port: int32(s.Listener.Addr().(*net.TCPAddr).Port)}
}

func reserving(w http.ResponseWriter, millicores int64) {
	fmt.Fprintf(w, `{"kubeletconfig": {
		"maxPods": 110,
		"kubeReserved": {"cpu": "%dm", "pid": "1000"},
		"evictionHard": {"memory.available": "100Mi"}
	}}`, millicores)
}

func kubeCPU(result Result) int64 {
	node := reservation.Node{Capacity: reservation.Amounts{CPUMillis: 64000}}
	if result.Err != nil {
		return 0
	}
	settings := must(reservation.ParseKubeletConfig(result.Object.(*kube.KubeletConfigz).Config))
	return reservation.Explain(node, reservation.Options{Kubelet: settings}).CPU.Kube
}

func readOne(t *testing.T, config *rest.Config, options Options, target Target) Result {
	t.Helper()
	options.Timeout = time.Minute // A busy machine must not fail the test.
	return must(NewReader(config, options)).ReadAll(t.Context(), []Target{target})[0]
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestEachModeAsksItsOwnPathWithOurCredentials(t *testing.T) {
	for mode, path := range map[Mode]string{Direct: "/configz", Proxy: "/prefix/api/v1/nodes/a/proxy/configz"} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != path || r.Header.Get("Authorization") != "Bearer token" || r.Close != (mode == Direct) {
				t.Errorf("%s: asked for %s with %v", mode, r.URL, r.Header)
			}
			reserving(w, 70)
		})
		config := s.config()
		config.Host += "/prefix"
		if got := readOne(t, config, Options{Mode: mode}, s.target()); got.Err != nil || kubeCPU(got) != 70 {
			t.Errorf("%s: got %dm, %v", mode, kubeCPU(got), got.Err)
		}
	}
}

func TestDirectVerifiesTheCertificate(t *testing.T) {
	var requests atomic.Int64
	handler := func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); reserving(w, 70) }
	signed, selfSigned := serve(t, handler), serve(t, handler)

	insecure := &rest.Config{Host: signed.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
	for _, config := range []*rest.Config{signed.config(), insecure} {
		wantError(t, readOne(t, config, Options{Mode: Direct}, selfSigned.target()).Err, "kubelet CA file")
	}
	if requests.Load() != 0 {
		t.Error("an unverified kubelet was sent a request")
	}

	clusterCA, extraCA := filepath.Join(t.TempDir(), "cluster.pem"), filepath.Join(t.TempDir(), "extra.pem")
	savedOnWindows := "\uFEFF" + strings.ReplaceAll(string(selfSigned.ca), "\n", "\r\n")
	for path, text := range map[string]string{clusterCA: string(signed.ca), extraCA: savedOnWindows} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config := &rest.Config{
		Host:            signed.URL,
		TLSClientConfig: rest.TLSClientConfig{CAFile: clusterCA, ServerName: "kubernetes"},
	}
	for _, s := range []server{signed, selfSigned} {
		if err := readOne(t, config, Options{Mode: Direct, CAFile: extraCA}, s.target()).Err; err != nil {
			t.Errorf("with the extra CA: %v", err)
		}
	}
}

func TestBadAnswers(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, c := range []struct {
		mode       Mode
		status     int
		body, want string
	}{
		{Direct, 403, "", `"get" on "nodes/configz"`},
		{Proxy, 403, "", `"get" on "nodes/proxy"`},
		{Direct, 401, "", "does not accept our credentials"},
		{Direct, 302, "", "redirects are not followed"},
		{Proxy, 503, "no route\x1b", `503 Service Unavailable: "no route\x1b"`},
		{Direct, 200, "<html>", "not a kubelet's configuration"},
		{Direct, 200, "{}", "no kubeletconfig"},
		{Direct, 200, `{"kubeletconfig":{"kubeReserved":{"cpu":"lots"}}}`, `kubeReserved.cpu: "lots"`},
		{Direct, 200, strings.Repeat(" ", 2<<20), "larger than 1 MiB"},
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		wantError(t, readOne(t, s.config(), Options{Mode: c.mode}, s.target()).Err, c.want)
	}
}

func TestAddresses(t *testing.T) {
	for target, want := range map[Target]string{
		{Address: "::1", Port: 1}: "https://[::1]:1/configz",
		{Address: "Node-1"}:       "https://Node-1:10250/configz",
		{}:                        "the node shows no address",
		{Address: "a/b"}:          `the node's address "a/b" is neither an IP address nor a host name`,
	} {
		got, err := directURL(target, "/configz")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s", target, got, want)
		}
	}
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) })
	for _, name := range []string{"", "../pods", "a:22"} {
		wantError(t, readOne(t, s.config(), Options{Mode: Proxy}, Target{Name: name}).Err, "not a node name")
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[Options]string{
		{Mode: "ssh"}:                        "use direct or proxy",
		{Mode: Direct, CAFile: "absent.pem"}: "absent.pem",
		{Mode: Direct, CAFile: "route.go"}:   "route.go holds no PEM certificate",
	} {
		_, err := NewReader(&rest.Config{}, options)
		wantError(t, err, want)
	}
}

// inMemory is a transport that calls a handler directly. A synctest bubble's clock cannot advance past a real socket.
type inMemory http.HandlerFunc

func (handler inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handler(recorder, request)
	return recorder.Result(), nil
}

func inMemoryReader(handler inMemory, options Options) *Reader {
	options.Mode = Proxy
	return must(NewReader(&rest.Config{Host: "http://127.0.0.1", Transport: handler}, options))
}

func TestAKubeletThatHangsTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The timeout surfaces as a body that ends early.
		reader := inMemoryReader(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, Options{})
		wantError(t, reader.ReadAll(t.Context(), []Target{{Name: "a"}})[0].Err, "no answer within 5s")
	})
}

func TestReadAllKeepsItsOrderAndLimits(t *testing.T) {
	var inFlight atomic.Int64
	handler := func(w http.ResponseWriter, r *http.Request) {
		if inFlight.Add(1) > 2 {
			t.Error("more than 2 reads in flight")
		}
		time.Sleep(25 * time.Millisecond)
		inFlight.Add(-1)
		nodeName := strings.Split(r.URL.Path, "/")[4]
		reserving(w, int64(len(nodeName)))
	}
	var targets []Target
	for i := range 8 {
		targets = append(targets, Target{Name: strings.Repeat("n", i+1)})
	}
	for perSecond, atLeast := range map[float64]time.Duration{1000: 0, 20: 300 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			reader := inMemoryReader(handler, Options{Concurrency: 2, PerSecond: perSecond})
			start := time.Now()
			for i, result := range reader.ReadAll(t.Context(), targets) {
				if kubeCPU(result) != int64(i+1) {
					t.Errorf("result %d is %dm, %v", i, kubeCPU(result), result.Err)
				}
			}
			if took := time.Since(start); took < atLeast {
				t.Errorf("6 reads beyond the burst at %v a second took only %s", perSecond, took)
			}
		})
	}
}
