//go:build e2e

package exporter

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"golang.org/x/crypto/bcrypt"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestAnInstalledBinaryServesTheDemoAndEndsOnSIGTERM(t *testing.T) {
	elsewhere := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "./cmd/capacity-exporter")
	install.Dir, install.Env = testenv.Root(), append(os.Environ(), "GOBIN="+elsewhere)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Chdir(elsewhere)
	address := testenv.FreeAddress(t)
	process := testenv.Start(t, filepath.Join(elsewhere, "capacity-exporter"), "--demo", "--web.listen-address="+address)
	testenv.WaitForURL(t, "http://"+address+"/-/ready")

	text, err := testenv.Get("http://" + address + "/metrics")
	testenv.Must(t, errors.Join(err, parseSeries(t, text).has(1, "capacity_exporter_example")))
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v %v", problems, err)
	}
	landing, err := testenv.Get("http://" + address)
	testenv.Must(t, err)
	wantText(t, landing, "Example cluster", `href="./metrics"`)
	if code := process.Terminate(); code != 0 {
		t.Errorf("it exits with %d on SIGTERM", code)
	}
}

func TestTLSAndBasicAuth(t *testing.T) {
	t.Parallel()
	authority := testenv.NewAuthority(t)
	serving := authority.Issue(t, "exporter")
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	testenv.Must(t, err)
	address := testenv.FreeAddress(t)
	testenv.Start(t, binary(t), "--demo", "--web.listen-address="+address, "--web.config.file="+testenv.WriteFile(t, "web.yaml",
		fmt.Sprintf("tls_server_config: {cert_file: %q, key_file: %q}\nbasic_auth_users: {prometheus: %q}\n", serving.CertFile, serving.KeyFile, hash)))

	roots := x509.NewCertPool()
	roots.AddCert(authority.TLS.Leaf)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for user, want := range map[string]int{"": http.StatusUnauthorized, "prometheus:wrong@": http.StatusUnauthorized, "prometheus:secret@": http.StatusOK} {
		for _, path := range []string{"/metrics", "/"} {
			testenv.Eventually(t, patience, func() error {
				response, err := client.Get("https://" + user + address + path)
				if err != nil {
					return err
				}
				defer response.Body.Close()
				if response.StatusCode != want {
					t.Errorf("as %q the status of %s is %d, not %d", user, path, response.StatusCode, want)
				}
				return nil
			})
		}
	}
}

func TestAnUnreachableServer(t *testing.T) {
	t.Parallel()
	server := "https://" + testenv.FreeAddress(t)
	kubeconfig := testenv.WriteKubeconfig(t, server, testenv.NewAuthority(t).CertFile, "token: none")
	once := testenv.Run(t, "", binary(t), "report", "--kubeconfig", kubeconfig)
	if once.ExitCode != 2 || once.Stdout != "" || strings.Count(once.Stderr, "\n") != 1 {
		t.Errorf("want exit 2 and one line, got %+v", once)
	}
	wantText(t, once.Stderr, "cannot reach the API server at "+server, "--demo")

	e := serve(t, nil, kubeconfig)
	testenv.Eventually(t, patience, func() error {
		if reason := fmt.Sprint(e.ready()); !strings.Contains(reason, "cannot reach the API server") {
			return errors.New(reason)
		}
		return nil
	})
	got := e.scrape(t)
	testenv.Must(t, errors.Join(bothDown(got), got.without("capacity_exporter_").lacks("capacity_")))
	if code := e.Terminate(); code != 0 {
		t.Errorf("it exits with %d on SIGTERM", code)
	}
}
