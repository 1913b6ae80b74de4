package compat

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// serve names no command, because serve is promised to be the default.
func (r release) serve(t *testing.T, flags string) server {
	t.Helper()
	return startServer(t, exporter, strings.Fields(r.source()+" "+flags)...)
}

// emptyCluster returns the kubeconfig of a mock API server that has nothing, so a program on it is never ready.
func emptyCluster(t *testing.T) string {
	t.Helper()
	api := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(api.Close)
	kubeconfig := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "mock",
		"clusters": [{"name": "mock", "cluster": {"server": %q}}],
		"contexts": [{"name": "mock", "context": {"cluster": "mock"}}]}`, api.URL)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// startUnsynced shows the kubelet_configz source, which a snapshot does not have.
func startUnsynced(t *testing.T) server {
	t.Helper()
	return startServer(t, exporter, "serve", "--kubeconfig", emptyCluster(t), "--kubelet.configz=proxy")
}

func startObserver(t *testing.T) server {
	t.Helper()
	return startServer(t, observer, "run", "--kubeconfig", emptyCluster(t),
		"--endpoint", filepath.Join(binDir, "no-plugin.sock"))
}

func TestReleaseRoutes(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		current := facts{}
		add := func(name string, s server, paths ...string) {
			for _, path := range paths {
				reply := s.get(t, path)
				mediaType, _, _ := strings.Cut(reply.contentType, ";")
				current.addf("%s: GET %s gives %d %s", name, path, reply.status, mediaType)
			}
		}
		common := []string{"/", "/metrics", "/-/healthy", "/-/ready"}
		add("exporter", r.serve(t, ""), append(common, "/api/v1/fit?cpu=1")...)
		withFit := r.serve(t, "--web.enable-fit")
		for _, request := range r.questions(t, "requests") {
			add("exporter with fit", withFit, request.text)
		}
		add("exporter before sync", startUnsynced(t), common...)
		add("observer before sync", startObserver(t), common...)
		r.checkPromises(t, "routes", current)
	})
}

func TestReleaseSeries(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		current := facts{}
		addSeries(t, current, exporter, startUnsynced(t).get(t, "/metrics").body)
		addSeries(t, current, observer, startObserver(t).get(t, "/metrics").body)
		addSeries(t, current, exporter, r.serve(t, "").get(t, "/metrics").body)
		for _, flags := range r.questions(t, "flags that add series") {
			addSeries(t, current, exporter, r.serve(t, flags.text).get(t, "/metrics").body)
		}
		r.checkPromises(t, "series", current)
	})
}

func addSeries(t *testing.T, current facts, program, scrape string) {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape))
	if err != nil {
		t.Fatal(err)
	}
	for name, family := range families {
		// The runtime's series vary with Go and the system. One of them shows that they are on by default.
		if !strings.HasPrefix(name, "capacity_") && name != "go_goroutines" {
			continue
		}
		current.addf("%s is a %s of %s", name, strings.ToLower(family.GetType().String()), program)
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				current.addf("%s has label %s", name, label.GetName())
				if label.GetName() == "source" {
					current.addf("%s has source=%s", name, label.GetValue())
				}
			}
		}
	}
}
